! Each region uses the part of an array that is present, and a scalar's value on the host.
! not-kept: the translation has code of its own, and the file has no preprocessor
module work
  implicit none
  real :: table(100)
contains
  subroutine fill(a, n, factor)
    real :: a(:), factor
    integer :: n, i
    !$omp target teams distribute parallel do
    do i = 1, n
      a(i) = factor
    end do
    !$omp target teams distribute parallel do
    do i = 1, n
      a(n + 1 - mod(i * 3, n) - 1) = a(n + 1 - mod(i * 3, n) - 1) + table(10 + mod(i, 2))
    end do
  end subroutine
end module
program main
  use work
  real :: a(50), factor
  a = 0
  table = 1
  factor = 1
  !$omp target enter data map(to: table(10:11), factor)
  factor = 2
  !$omp target data map(a(1:8))
  call fill(a, 8, factor)
  !$omp end target data
  if (any(a(1:8) /= 3) .or. a(9) /= 0) error stop 1
end program
