! Members enter one by one with no parent. A kernel then uses them beside a sibling, and they leave under other names.
! beyond-gcc: GCC 12 rejects a member that is not allocated
module m
  type grid
    integer :: n
    real, allocatable :: a(:), unused(:), b(:)
    real :: scale
  end type
contains
  subroutine leave(x)
    real :: x(8)
    !$acc exit data copyout(x)
  end subroutine
end module
program main
  use m
  implicit none
  type(grid) :: g
  integer :: i
  allocate(g%a(8), g%b(8))
  g%n = 8; g%a = 1; g%scale = 2
  !$acc enter data copyin(g%a, g%unused)
  !$acc enter data create(g%b)
  !$acc parallel loop present(g%a, g%b)
  do i = 1, g%n
    g%b(i) = g%scale * g%a(i)
  end do
  call leave(g%b)
  !$acc exit data delete(g%a, g%unused)
  if (any(g%b /= 2)) error stop 1
  g%scale = 3
  !$acc data copy(g%a)
  !$acc parallel loop
  do i = 1, 8
    g%a(i) = g%scale
  end do
  !$acc end data
  if (any(g%a /= 3)) error stop 2
end program
