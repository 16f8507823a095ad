! The calls for `device` must not need OpenACC's module or library, and there is no preprocessor to hide them.
program main
  implicit none
  integer :: a(4), card, i
  card = 0
  !$omp target teams distribute parallel do map(from: a) device(card)
  do i = 1, 4
    a(i) = i
  end do
  print *, sum(a)
end program
