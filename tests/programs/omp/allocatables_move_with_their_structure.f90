! OpenMP maps allocatable components at any depth, in arrays too, and passes over those that have no storage.
! not-kept: the translation has code of its own, and the file has no preprocessor
module m
  implicit none
  type leaf
    integer :: k
    real, allocatable :: q(:)
  end type
  type tree
    integer :: n
    type(leaf) :: near
    type(leaf), allocatable :: far(:), none
    real, allocatable :: spare(:)
  end type
contains
  subroutine scale(t, extra)
    type(tree), intent(inout) :: t
    real, optional :: extra
    integer :: i
    !$omp target teams distribute parallel do
    do i = 1, 4
      t%near%q(i) = t%n*t%far(2)%q(i)
      if (present(extra)) t%near%q(i) = t%near%q(i) + extra
    end do
  end subroutine
end module
program main
  use m
  implicit none
  type(tree) :: t
  type(leaf) :: row(2)
  allocate(t%near%q(4), t%far(3), row(2)%q(2))
  allocate(t%far(2)%q(4), source=1.0)
  t%n = 2
  call scale(t)
  if (any(t%near%q /= 2)) error stop 1

  !$omp target enter data map(to: t)
  t%n = 3
  t%far(2)%q = 2
  !$omp target update to(t)
  call scale(t, 1.0)
  !$omp target map(always, from: t) map(row)
  t%far(2)%k = 9
  row(2)%q(1) = 4
  !$omp end target
  if (any(t%near%q /= 7) .or. t%far(2)%k /= 9 .or. row(2)%q(1) /= 4) error stop 2
  !$omp target exit data map(release: t)
end program
