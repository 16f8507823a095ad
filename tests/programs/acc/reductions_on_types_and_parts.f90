! A reduction on a derived type reduces each component, and one on a part leaves the rest of its array shared.
! beyond-gcc: GCC reduces only scalars
subroutine count_up(h, n)
  implicit none
  integer :: n, h(*), i
  !$acc parallel loop reduction(+:h(1:n))
  do i = 1, 8
    h(2) = h(2) + 1
  end do
end subroutine

program main
  implicit none
  type sums
    real :: u, v(3)
    complex :: z
  end type
  type(sums) :: s, t
  real :: w(4, 3)
  integer :: h(12), i
  s = sums(1, 0, 0)
  t = sums(0, 7, 0)
  w = 0
  h = 3
  !$acc data copy(t, w(:, 2))
  !$acc parallel loop reduction(+:s, t%u, w(:, 2), h(1)) copy(h)
  do i = 2, 12
    s%u = s%u + 1
    s%v(2) = s%v(2) + 2
    s%z = s%z + (0, 1)
    t%u = t%u + t%v(1)
    w(1, 2) = w(1, 2) + 1
    h(1) = h(1) + 1
    h(i) = i
  end do
  !$acc end data
  if (s%u /= 12 .or. s%v(2) /= 22 .or. s%z /= (0, 11) .or. t%u /= 77) error stop 1
  if (w(1, 2) /= 11 .or. h(1) /= 14 .or. h(5) /= 5) error stop 2
  call count_up(h, 4)
  if (h(2) /= 10) error stop 3
end program
