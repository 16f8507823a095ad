! A pure subroutine holds an update, and a pure device routine an atomic. The output must compile.
! not-kept: without a preprocessor, `pure` cannot be kept for one model only.
module m
  implicit none
contains
  pure subroutine fetch(a)
    real, intent(inout) :: a(:)
    !$acc update self(a)
  end subroutine
  pure subroutine deposit(bin)
    !$acc routine seq
    real, intent(inout) :: bin
    !$acc atomic update
    bin = bin + 1
  end subroutine
end module
program main
  use m
  implicit none
  real :: a(2)
  integer :: i
  a = 0
  !$acc data copyin(a)
  !$acc parallel loop
  do i = 1, 10
    call deposit(a(1))
  end do
  call fetch(a)
  !$acc end data
  if (a(1) /= 10) error stop 1
end program
