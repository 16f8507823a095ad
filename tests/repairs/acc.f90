! Each region has a defect with a clear fix. The program exits with 0 once they are all made.
program repairs
  implicit none
  integer, parameter :: n = 400
  integer :: i, a(n), b(n), total
  a = 1
  b = 1
  call twice(a, n)
  !$acc parallel loop copyout(b)
  do i = 1, n
    b(i) = b(i) + 2
  end do
  total = 0
  !$acc data copy(a, total) copyin(b)
  !$acc parallel loop
  do i = 1, n
    total = total + a(i) * b(i)
  end do
  if (total /= 6 * n) stop 1
  !$acc end data
  !$acc parallel loop copy(a) async(1)
  do i = 1, n
    a(i) = a(i) + 1
  end do
  if (a(1) /= 3) stop 2
contains
  subroutine twice(x, m)
    integer :: m, x(m), j
    !$acc parallel loop copyin(x)
    do j = 1, m
      x(j) = 2 * x(j)
    end do
  end subroutine
end program
