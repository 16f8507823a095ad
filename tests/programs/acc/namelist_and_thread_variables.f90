! OpenMP allows no copy of a variable in a namelist, and no use of a threadprivate one. OpenACC allows both.
! beyond-gcc: gfortran 12 rejects a reduction on a variable of a namelist
module settings
  implicit none
  integer, parameter :: wide = kind(1d0)
  real(wide) :: factor, weights(0:1)
  !$omp threadprivate(factor, weights)
  integer :: hits, start
  namelist /run/ hits, start
end module
program main
  use settings, only: factor, weights, hits, start
  implicit none
  double precision :: a(8)
  integer :: i
  factor = 2
  weights = [1, 10]
  hits = 1
  start = 4
  !$acc parallel loop copyout(a) firstprivate(start) reduction(+:hits)
  do i = 1, 8
    a(i) = factor * weights(mod(i, 2)) + start
    hits = hits + 1
  end do
  if (a(7) /= 24 .or. a(8) /= 6 .or. hits /= 9) error stop 1
end program
