! Each preprocessor arm opens the same region or loop in its own way, and one end directive closes it.
#define MOIST 1
program variants
  implicit none
  integer, parameter :: n = 10, m = 6
  real(8) :: t(n,m), qv(n,m)
  integer :: i, j
  t = 1
  qv = 2
#if MOIST
  !$acc data copy(t, qv)
  !$omp target data map(tofrom: t, qv) ! accomp: from acc
#else
  !$acc data copy(t)
  !$omp target data map(tofrom: t) ! accomp: from acc
#endif
#ifdef SHORT_ROWS
  !$acc parallel loop gang
  !$omp target teams distribute parallel do ! accomp: from acc
#else
  !$acc parallel loop gang vector collapse(2)
  !$omp target teams distribute parallel do collapse(2) ! accomp: from acc
#endif
  do j = 1, m
    do i = 1, n
      t(i,j) = t(i,j) + j
#if MOIST
      qv(i,j) = qv(i,j)*t(i,j)
#endif
    end do
  end do
  !$acc end parallel loop
  !$omp end target teams distribute parallel do ! accomp: from acc
  !$acc end data
  !$omp end target data ! accomp: from acc
  do j = 1, m
    if (any(t(:,j) /= 1 + j) .or. any(qv(:,j) /= 2 + 2*j)) error stop 1
  end do
end program
