program main
  implicit none
  integer :: a(4001), i, shift
  a = 0
  shift = command_argument_count() + 1
  !$acc parallel loop if(shift > 1) copy(a)
  do i = 1, 4000
    a(i + shift) = a(i) + 1
  end do
  if (a(4001) /= 4000) error stop 1
end program
