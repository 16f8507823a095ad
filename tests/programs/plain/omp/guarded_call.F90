! Every compiler has `omp_lib` without a flag, and not every one has `openacc`.
program main
  use omp_lib
  implicit none
  integer :: cards
  cards = 0
#ifdef _OPENMP
  cards = omp_get_num_devices()
#endif
  print *, cards
end program
