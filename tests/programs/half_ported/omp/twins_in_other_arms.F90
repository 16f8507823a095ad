! The twins of a routine, a data region and a kernel each fall short of their source.
module m
  implicit none
  real :: c(2) = 2
  !$omp declare target(c)
  !$acc declare copyin(c)
contains
  subroutine row(x, n)
    integer, value :: n
    real :: x(n)
    integer :: i
    !$omp declare target
    !$acc routine seq
    !$omp parallel do
    do i = 1, n
      x(i) = c(1)*i
    end do
  end subroutine
end module
program main
  use m
  implicit none
  real :: a(8, 4), s, w(2)
  integer :: i, j, hits
  s = 0; hits = 0
#if defined(_OPENACC)
  !$acc enter data create(a)
#elif defined(_OPENMP)
  !$omp target data map(from: a)
#endif
  !$acc parallel loop gang present(a)
  !$omp target teams distribute
  do j = 1, 4
    call row(a(:, j), 8)
  end do
#ifdef _OPENMP
  !$omp target teams distribute parallel do collapse(2) reduction(+:s) private(w) map(tofrom: hits)
#else
  !$acc parallel loop collapse(2) reduction(+:s)
#endif
  do j = 1, 4
    do i = 1, 8
      w = a(i, j)
      s = s + w(2)
      !$omp atomic
      hits = hits + 1
    end do
  end do
#if defined(_OPENACC)
  !$acc exit data delete(a)
#elif defined(_OPENMP)
  !$omp end target data
#endif
  if (s /= 288 .or. a(3, 3) /= 6 .or. hits /= 32) error stop 1
end program
