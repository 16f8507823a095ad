! A function changes its argument, so the loop in `kernels` depends on its order.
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
integer function next(state)
  integer :: state
  state = state + 1
  next = state
end function
