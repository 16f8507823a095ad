! Data directives that name a member of an absent optional argument have no effect.
! beyond-gcc: GCC 12 follows the absent argument
module m
  implicit none
  type :: bag
    real, allocatable :: v(:)
  end type
contains
  subroutine step(a, extra)
    real :: a(:)
    type(bag), optional :: extra
    integer :: i
    !$acc enter data copyin(extra)
    !$acc enter data copyin(extra%v)
    !$acc parallel loop copy(a)
    do i = 1, size(a)
      a(i) = i
    end do
    !$acc exit data delete(extra%v)
    !$acc exit data delete(extra)
  end subroutine
end module
program main
  use m
  implicit none
  real :: a(8)
  call step(a)
  if (sum(a) /= 36) error stop 1
end program
