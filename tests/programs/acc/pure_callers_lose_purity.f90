! A pure caller of a pure procedure with a region cannot stay pure, and an elemental one with an atomic neither.
! not-kept: without a preprocessor, `pure` cannot be kept for one model only.
module m
  implicit none
contains
  pure subroutine halve(a)
    real, intent(inout) :: a(:)
    !$acc kernels copy(a)
    a = a/2
    !$acc end kernels
  end subroutine
  pure subroutine quarter(a)
    real, intent(inout) :: a(:)
    call halve(a)
    call halve(a)
  end subroutine
  elemental subroutine count(n)
    !$acc routine seq
    integer, intent(inout) :: n
    !$acc atomic update
    n = n + 1
  end subroutine
end module
program main
  use m
  implicit none
  real :: a(4)
  integer :: i, n(1)
  a = 8; n = 0
  call quarter(a)
  !$acc parallel loop copy(n)
  do i = 1, 9
    call count(n(1))
  end do
  if (any(a /= 2) .or. n(1) /= 9) error stop 1
end program
