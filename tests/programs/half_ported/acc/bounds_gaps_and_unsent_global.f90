! A binding gives a loop's bound, a kernel reads a section with gaps, and nothing sends a declared table to the device.
module tables
  implicit none
  type :: table
    real, allocatable :: cells(:,:)
  contains
    procedure :: rows
  end type
  real :: weights(2)
  !$acc declare create(weights)
contains
  integer function rows(this)
    class(table), intent(in) :: this
    rows = size(this%cells, 1)
  end function
  subroutine number(this, a)
    class(table), intent(in) :: this
    real, intent(out) :: a(3)
    integer :: i
    weights = [1, 2]
    !$acc parallel loop copyout(a)
    !$omp target teams distribute parallel do map(from: a)
    do i = 1, this%rows()
      a(i) = i*weights(2)
    end do
  end subroutine
  real function total(row)
    real, intent(in) :: row(:)
    real :: partial
    integer :: i
    partial = 0
    !$acc parallel loop copyin(row) reduction(+:partial)
    do i = 1, size(row)
      partial = partial + row(i)
    end do
    total = partial
  end function
end module
program main
  use tables
  implicit none
  type(table) :: t
  real :: a(3), grid(3, 4), found
  allocate(t%cells(3, 4))
  call number(t, a)
  grid = spread(a, 2, 4)
  found = total(grid(2, :))
  if (found /= 16) stop 1
end program
