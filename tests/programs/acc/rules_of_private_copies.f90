! Private copies of Fortran's allocatables, pointers, derived types and dummies.
! one-way: gfortran 12 cannot make an allocatable private in OpenACC.
module copies
  implicit none
  type :: pair
    integer :: x = 1, y = 2
  end type
contains
  ! An `intent(in)` dummy and an automatic array may have copies.
  subroutine spread_out(first, n, a)
    integer, intent(in) :: first(:), n
    integer :: a(n), work(n), i
    !$acc parallel loop firstprivate(first) private(work) copyout(a)
    do i = 1, n
      work = first(2) * i
      a(i) = sum(work)
    end do
  end subroutine
end module

program main
  use copies
  implicit none
  integer, allocatable :: work(:), sums(:)
  integer, target :: a(4)
  integer, pointer :: p
  type(pair) :: t
  integer :: i

  ! The copy of an allocatable has the bounds of the original.
  allocate (work(0:2), source=9)
  !$acc parallel loop private(work) copyout(a)
  do i = 1, 4
    work(0) = i; work(2) = ubound(work, 1)
    a(i) = work(0) * work(2)
  end do
  if (a(4) /= 8 .or. any(work /= 9)) error stop 1

  ! Each iteration may aim its own copy of a pointer.
  nullify (p)
  !$acc parallel loop private(p) copy(a)
  do i = 1, 4
    p => a(i)
    p = p + 1
  end do
  if (a(4) /= 9 .or. associated(p)) error stop 2

  t%y = 5
  !$acc serial firstprivate(t) copy(a)
  t%x = t%x + t%y
  a(1) = t%x
  !$acc end serial
  if (a(1) /= 6 .or. t%x /= 1) error stop 3

  call spread_out([1, 2], 4, a)
  if (a(3) /= 24) error stop 4

  ! A reduction on an array is one on each element.
  allocate (sums(2), source=1)
  !$acc parallel loop reduction(+:sums)
  do i = 1, 4
    sums(mod(i, 2) + 1) = sums(mod(i, 2) + 1) + i
  end do
  if (any(sums /= [7, 5])) error stop 5
end program
