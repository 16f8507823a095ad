program main
  implicit none
  real :: a(20), b(20), m
  integer :: i
  a = 1; m = 0
  !$omp target data map(to: a) map(from: b)
  !$acc data copyin(a) create(b)
  !$omp target teams distribute parallel do
  !$acc kernels
  do i = 1, 20
    b(i) = a(i)*i
  end do
  !$acc end kernels
  !$omp end target teams distribute parallel do
  !$acc update self(b)
  !$omp target teams distribute parallel do reduction(max:m)
  do i = 1, 20
    m = max(m, b(i)); b(i) = -b(i)
  end do
  !$acc update device(b)
  !$acc end data
  !$omp end target data
  if (m /= 20 .or. b(2) /= -2) error stop 1
end program
