! A module's own reduction, and reductions of an array.
! not-kept: the translation has code of its own, and the file has no preprocessor
! one-way: a `block` with declarations stands between the region and its loop
module extremes
  implicit none
  type best
    real :: value
    integer :: place
  end type
  !$omp declare reduction(better : best : keep(omp_out, omp_in)) initializer(omp_priv = best(-1.0, 0))
contains
  subroutine keep(a, b)
    !$omp declare target
    type(best) :: a, b
    if (b%value > a%value) a = b
  end subroutine
end module
program main
  use extremes
  implicit none
  type(best) :: b
  integer :: i, bins(2), sums(2)
  b = best(0.0, 0)
  bins = 1
  sums = 0
  !$omp target teams map(b) reduction(better: b)
  !$omp distribute parallel do reduction(better: b)
  do i = 1, 20
    call keep(b, best(real(mod(i, 13)), i))
  end do
  !$omp end target teams
  !$omp target teams distribute parallel do reduction(+: bins)
  do i = 1, 20
    bins(mod(i, 2) + 1) = bins(mod(i, 2) + 1) + 1
  end do
  !$omp target teams distribute parallel do reduction(+: sums)
  do i = 1, 20
    sums = sums + [1, i]
  end do
  if (b%place /= 12 .or. any(bins /= 11) .or. sums(2) /= 210) error stop 1
end program
