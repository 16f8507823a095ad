subroutine f(a, b, n)
  integer :: n, i, j
  real :: a(n, n), b(n)
  !$acc enter data copyin(a)
  !$acc enter data copyin(b)
  !$omp target enter data map(to: a, b)
  b(1) = 0
  !$acc data present(a)
  !$omp target data map(alloc: a)
  !$acc parallel loop gang
  !$omp target teams loop collapse(2)
  do j = 1, n
    !$acc loop vector
    do i = 1, n
      a(i, j) = 0
    end do
  end do
  !$omp end target data
  !$acc end data
  b(2) = 0
  !$acc update self(a)
  !$omp target update from(a) ! accomp: from acc
end
