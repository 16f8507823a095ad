! The host calls a specific and a generic binding of a passed object, in a procedure that also has a kernel.
module grids
  implicit none
  type :: grid
    integer :: cells = 8
  contains
    procedure :: width
    procedure grow_by
    generic :: grow => grow_by
    procedure :: fill
  end type
contains
  integer function width(this)
    class(grid), intent(in) :: this
    width = this%cells
  end function
  subroutine grow_by(this, more)
    class(grid), intent(inout) :: this
    integer, intent(in) :: more
    this%cells = this%cells + more
  end subroutine
  subroutine fill(this, a)
    class(grid), intent(inout) :: this
    integer, intent(inout) :: a(10)
    integer :: i, n
    call this%grow(2)
    n = this%width()
    !$acc parallel loop copy(a)
    do i = 1, n
      a(i) = i
    end do
  end subroutine
end module
program main
  use grids
  implicit none
  type(grid) :: g
  integer :: a(10)
  a = 0
  call g%fill(a)
  if (sum(a) /= 55) stop 1
end program
