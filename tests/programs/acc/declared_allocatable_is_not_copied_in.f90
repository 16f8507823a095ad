! `copyin` finds a declared allocatable present, and leaves the device's values alone.
! beyond-gcc: GCC 12 does not allocate a declared allocatable on the device
module state
  integer, allocatable :: values(:)
  !$acc declare create(values)
end module

program main
  use state
  implicit none
  integer :: i
  allocate (values(4))
  values = 1
  !$acc parallel loop
  do i = 1, 4
    values(i) = 2
  end do
  !$acc parallel loop copyin(values)
  do i = 1, 4
    values(i) = values(i) + 1
  end do
  !$acc update self(values)
  if (any(values /= 3)) stop 1
end program
