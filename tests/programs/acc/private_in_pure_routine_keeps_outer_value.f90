! `private(t)` on the loop leaves the routine's own `t` alone.
! not-kept: without a preprocessor, `pure` cannot be kept for one model only.
module m
contains
  pure subroutine fill(a, r)
    !$acc routine vector
    integer, intent(out) :: a(8), r
    integer :: i, t
    t = 42
    !$acc loop vector private(t)
    do i = 1, 8
      t = 2 * i
      a(i) = t
    end do
    r = t
  end subroutine
end module
program main
  use m
  integer :: a(8), r
  !$acc parallel num_gangs(1) copyout(a, r)
  call fill(a, r)
  !$acc end parallel
  if (r /= 42 .or. a(8) /= 16) error stop 1
end program
