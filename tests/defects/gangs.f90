! A line with a defect names its code in a comment. No other line may get a finding.
subroutine gangs(mass, steps, n)
  implicit none
  integer :: n, i, steps(2)
  real :: mass(n), total
  !$acc parallel copy(mass, steps)
  steps(1) = steps(1) + 1 ! repeated-update
  !$acc loop gang
  do i = 1, n
    mass(i) = 2 * mass(i)
  end do
  !$acc end parallel
  total = 0
  !$acc parallel copy(mass, total)
  !$acc loop gang reduction(+: total)
  do i = 1, n
    total = total + mass(i)
  end do
  !$acc loop gang
  do i = 1, n
    mass(i) = mass(i) / total ! unordered-gangs
  end do
  !$acc end parallel
end subroutine

subroutine extents(open_ended, n)
  implicit none
  integer :: n, i
  real :: open_ended(3, *), fixed(200)
  !$omp target teams loop map(open_ended) ! pointer-without-range
  do i = 1, n
    open_ended(1, i) = 0
  end do
  !$acc parallel loop copyout(fixed(1:150))
  do i = 1, size(fixed)
    fixed(i) = 0 ! range-too-short
  end do
end subroutine

subroutine branches(t, bin, weight, n, m)
  implicit none
  integer :: n, m, i, k, bin(n)
  real :: t(n), weight(n, m)
  !$acc parallel present(t, bin, weight)
  !$acc loop gang(static: 1)
  do i = 1, n
    if (t(i) > 0) then
      bin(i) = 2
    else
      bin(i) = 1
    end if
  end do
  !$acc loop gang collapse(2)
  do k = 1, m
    do i = 1, n
      weight(i, k) = bin(i) ! unordered-gangs
    end do
  end do
  !$acc end parallel
end subroutine
