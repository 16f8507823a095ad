! Only the caller names the routine, so the file that defines it has to get the mark.
program main
  implicit none
  integer :: a(50), state, i
  integer, external :: next
  !$acc routine(next) seq
  state = 0
  !$acc kernels copyout(a)
  do i = 1, 50
    a(i) = next(state)
  end do
  !$acc end kernels
  if (state /= 50 .or. a(7) /= 7) error stop 1
end program
