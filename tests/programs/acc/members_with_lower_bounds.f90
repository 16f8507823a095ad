! Members of a fixed shape that start at zero move alone, and beside an allocatable.
! beyond-gcc: GCC 12 maps a member without the rest of its parent
program main
  implicit none
  type box
    integer :: a(0:7)
    integer, allocatable :: c(:)
  end type
  type(box) :: o
  integer :: i
  allocate(o%c(0:7), source=2)
  !$acc parallel loop copyout(o%a(2:5))
  do i = 2, 5
    o%a(i) = i
  end do
  !$acc parallel loop copyin(o%a) copy(o%c)
  do i = 2, 5
    o%c(i) = o%c(i) * o%a(i)
  end do
  if (o%c(5) /= 10) error stop 1
  !$acc data copyin(o)
  !$acc parallel loop
  do i = 0, 7
    o%a(i) = -i
  end do
  !$acc update self(o%a(6:7))
  !$acc end data
  if (o%a(7) /= -7) error stop 2
end program
