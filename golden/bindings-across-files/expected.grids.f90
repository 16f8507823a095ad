module grids
  implicit none
  type :: grid
    integer :: cells = 8
  contains
    procedure, non_overridable :: width
    procedure :: depth => width
    procedure :: height => width
  end type
contains
  integer function width(this)
    class(grid), intent(in) :: this
    width = this%cells
  end function
end module
