module fields
  implicit none
  integer :: a(6)
  !$acc declare create(a)
end module
program main
  use fields
  implicit none
  integer :: i
  !$acc parallel loop
  do i = 1, 6
    a(i) = i
  end do
  !$acc update self(a(3:5))
  if (any(a(3:5) /= [3, 4, 5])) stop 1
end program
