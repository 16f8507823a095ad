program main
  implicit none
  real :: a(20), b(20), m
  integer :: i
  a = 1; m = 0
  !$acc data copyin(a) copyout(b)
  !$acc kernels
  do i = 1, 20
    b(i) = a(i)*i
  end do
  !$acc end kernels
  !$acc parallel loop reduction(max:m)
  do i = 1, 20
    m = max(m, b(i)); b(i) = -b(i)
  end do
  !$acc end data
  if (m /= 20 .or. b(2) /= -2) error stop 1
end program
