! A line with a defect names its code in a comment. No other line may get a finding.
subroutine tasks(u, v, n)
  implicit none
  integer :: n, i
  real :: u(n), v(n)
  !$omp target data map(u, v)
  !$omp target teams loop nowait
  do i = 1, n
    u(i) = u(i) + 1
  end do
  !$omp target teams loop nowait depend(out: v)
  do i = 1, n
    v(i) = v(i) + u(i) ! missing-wait
  end do
  !$omp target teams loop nowait depend(inout: v)
  do i = 1, n
    v(i) = 2 * v(i)
  end do
  !$omp target update from(v) nowait depend(in: v)
  print *, sum(v) ! missing-wait
  !$omp taskwait
  print *, v(1)
  !$omp end target data
end subroutine

subroutine steps(w, n)
  implicit none
  integer :: n, i, step
  real :: w(n, 2)
  !$omp target data map(w)
  do step = 1, 10
    !$omp target teams loop
    do i = 1, n
      w(i, 1) = w(i, 1) + 1
    end do
    if (step == 5) print *, w(1, 1) ! stale-read
    !$omp target teams loop
    do i = 1, n
      w(i, 1) = w(i, 1) + 1
    end do
    print *, w(1, 2)
  end do
  !$omp end target data
end subroutine
