! The host calls a specific, a generic, an overriding, an overridden and a deferred binding of passed objects, in a procedure that also has a kernel.
module grids
  implicit none
  private :: counts
  type, abstract :: domain
  contains
    procedure(counts), deferred :: width
    procedure :: halo => no_halo
  end type
  abstract interface
    integer function counts(this)
      import domain
      class(domain), intent(in) :: this
    end function
  end interface
  type, extends(domain) :: grid
    integer :: cells = 8
  contains
    procedure :: width
    procedure grow_by
    generic :: grow => grow_by
    procedure :: fill
    procedure :: halo
  end type
contains
  integer function width(this)
    class(grid), intent(in) :: this
    width = this%cells
  end function
  integer function no_halo(this)
    class(domain), intent(in) :: this
    no_halo = 0
  end function
  integer function halo(this)
    class(grid), intent(in) :: this
    halo = 1
  end function
  subroutine grow_by(this, more)
    class(grid), intent(inout) :: this
    integer, intent(in) :: more
    this%cells = this%cells + more
  end subroutine
  subroutine fill(this, other, a)
    class(domain), intent(in) :: other
    class(grid), intent(inout) :: this
    integer, intent(inout) :: a(10)
    integer :: i, n
    n = other%halo()
    call this%grow(2*n)
    n = max(this%width(), other%width())
    !$acc parallel loop copy(a)
    do i = 1, n
      a(i) = i
    end do
  end subroutine
end module
program main
  use grids
  implicit none
  type(grid) :: g, h
  integer :: a(10)
  a = 0
  call g%fill(h, a)
  if (sum(a) /= 55) stop 1
end program
