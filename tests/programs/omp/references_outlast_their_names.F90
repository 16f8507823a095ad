! A component stays with its structure after its own exit, and an argument enters again.
module parts
  implicit none
  type box
    integer, allocatable :: values(:)
  end type
contains
  subroutine enter_and_add(n, a)
    integer :: n, a(0:n), i
    !$omp target enter data map(to: a)
    !$omp target teams distribute parallel do
    do i = 0, n
      a(i) = a(i) + 1
    end do
  end subroutine
end module

program main
  use parts
  implicit none
  type(box) :: o
  integer :: a(0:3), round
  allocate (o%values(4), source=0)
  !$omp target enter data map(to: o)
  !$omp target enter data map(to: o%values)
  !$omp target
  o%values(4) = 7
  !$omp end target
  !$omp target exit data map(release: o%values)
  !$omp target update from(o%values)
  !$omp target exit data map(release: o)
  if (o%values(4) /= 7) stop 1

  a = 0
  do round = 1, 2
    call enter_and_add(3, a)
    !$omp target exit data map(from: a)
  end do
  if (any(a /= 2)) stop 2
end program
