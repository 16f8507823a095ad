! OpenMP fetches data for code that only OpenACC offloads, and offloads a loop that OpenACC leaves on the host.
module work
  implicit none
contains
  subroutine step(x, n)
    integer :: n, i
    real :: x(n)
    !$acc parallel loop copy(x)
    do i = 1, n
      x(i) = x(i) + 1
    end do
  end subroutine
  subroutine halve(x, n)
    integer :: n, i
    real :: x(n)
    !$acc parallel loop copy(x)
    !$omp target teams distribute parallel do map(tofrom: x(1:n))
    do i = 1, n
      x(i) = x(i)/2
    end do
  end subroutine
end module
program main
  use work
  implicit none
  real :: a(10), b(10)
  integer :: i
  a = 3; b = 1
  !$omp target data map(tofrom: a)
  call halve(a, 10)
  !$omp target update from(a)
  call step(a, 10)
  !$omp target update to(a)
  call halve(a, 10)
  !$omp end target data
  if (a(1) /= 1.25) error stop 1
  !$acc data copy(b)
  !$omp target data map(tofrom: b)
  !$omp target update from(b)
  call step(b, 10)
  !$omp target update to(b)
  !$acc update self(b)
  !$omp target teams distribute parallel do
  do i = 1, 10
    b(i) = b(i)*4
  end do
  !$acc update device(b)
  call halve(b, 10)
  !$acc end data
  !$omp end target data
  if (b(1) /= 4) error stop 2
end program
