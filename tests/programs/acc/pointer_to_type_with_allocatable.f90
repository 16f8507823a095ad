! Entering an object does not enter the allocatables behind its pointer component.
program main
  implicit none
  type box
    integer, allocatable :: a(:)
  end type
  type crate
    integer :: label
    type(box), pointer :: inner
  end type
  type(crate) :: o
  integer :: i
  allocate(o%inner)
  allocate(o%inner%a(8), source=1)
  !$acc enter data copyin(o)
  !$acc enter data copyin(o%inner)
  !$acc parallel loop present(o%inner) copy(o%inner%a)
  do i = 1, 8
    o%inner%a(i) = o%inner%a(i) + i
  end do
  if (sum(o%inner%a) /= 44) stop 1
  !$acc exit data delete(o%inner)
  !$acc exit data delete(o)
end program
