#define OFFLOAD !$omp target teams distribute parallel do
#define SPREAD omp target teams distribute parallel do
subroutine twice(a, n)
  integer :: n, i
  real :: a(n)
  OFFLOAD
  do i = 1, n
    a(i) = 2*a(i)
  end do
  !$SPREAD map(tofrom: a)
  do i = 1, n
    a(i) = 2*a(i)
  end do
  NOT_FOUND target update from(a)
  NOT_FOUND target update to(a)
  !$omp target teams distribute parallel do FROM_BUILD
  do i = 1, n
    a(i) = 2*a(i)
  end do
end subroutine
