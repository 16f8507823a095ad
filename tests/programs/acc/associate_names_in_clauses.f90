! The name that `associate` gives a scalar is a variable to the directives inside: it can be private, or be reduced.
program main
  implicit none
  type :: state
    integer :: total, step, spare
  end type
  type(state) :: s
  integer :: a(100000), i
  s = state(5, 3, 9)
  associate (total => s%total, step => s%step, spare => s%spare)
    !$acc parallel loop copyout(a) private(spare) reduction(+:total)
    do i = 1, size(a)
      spare = step
      a(i) = spare
      total = total + spare
    end do
    if (s%total /= 300005) error stop 1
    !$acc kernels
    a = a + step
    !$acc end kernels
  end associate
  if (any(a /= 6)) error stop 2
end program
