! An assignment that allocates a declared variable does so on the device too, also with a new shape.
module m
  implicit none
  real, allocatable :: w(:), scale
  !$acc declare create(w, scale)
  integer :: calls = 0
contains
  real function at(i)
    !$acc routine seq
    integer, value :: i
    at = w(i)*scale
  end function
  function ramp(n)
    integer :: n, i
    real :: ramp(n)
    calls = calls + 1
    ramp = [(real(i), i = 1, n)]
  end function
  subroutine check(n, last)
    integer :: n, last, i
    real :: b(n)
    !$acc update device(w, scale)
    !$acc parallel loop copyout(b)
    do i = 1, n
      b(i) = at(i)
    end do
    if (b(n) /= last) error stop 1
  end subroutine
end module
program main
  use m
  scale = 2
  w = [1.0, 2.0, 3.0]
  call check(3, 6)
  if (calls == 0) w = ramp(40)
  call check(40, 80)
  w = w(1:5) + 1
  call check(5, 12)
  deallocate(w)
  allocate(w(2), source=4.0)
  call check(2, 8)
  if (calls /= 1) error stop 2
end program
