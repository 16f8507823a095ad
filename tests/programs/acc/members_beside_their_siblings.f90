! Regions name sections of members, and members with bounds of their own, beside other members.
! beyond-gcc: GCC 12 loses members that are mapped apart.
program main
  implicit none
  type box
    integer :: row(4), shifted(0:3, 0:3), grid(4, 4)
    integer, pointer :: values(:)
  end type
  type(box) :: o
  integer :: i
  allocate (o%values(4), source=0)
  o%row = 2
  o%shifted = 0
  o%grid = 3
  !$acc kernels copy(o%row, o%shifted)
  o%shifted(1, 1) = 5
  do i = 1, 4
    o%shifted(i - 1, 0) = o%row(i)
  end do
  !$acc end kernels
  if (sum(o%shifted) /= 13) stop 1

  !$acc parallel loop copy(o%values, o%grid(:, 2:3))
  do i = 1, 4
    o%values(i) = o%grid(i, 3)
  end do
  if (any(o%values /= 3)) stop 2
end program
