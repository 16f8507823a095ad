! Arguments enter in a callee, components are deleted under their structure, and sections are found under other names.
module parts
  implicit none
  type mesh
    integer :: row(8), grid(8, 8)
    integer, pointer :: edges(:)
    integer, allocatable :: nodes(:)
  end type
contains
  subroutine enter_and_double(values)
    integer :: values(0:), i
    !$omp target enter data map(to: values)
    !$omp target teams distribute parallel do
    do i = 0, 7
      values(i) = 2 * values(i)
    end do
  end subroutine
end module

program main
  use parts
  implicit none
  type(mesh) :: m
  integer, allocatable :: twice(:)
  integer :: a(8), b(8, 8), i
  a = 1
  do i = 1, 2
    call enter_and_double(a)
    !$omp target exit data map(from: a)
  end do
  if (any(a /= 4)) stop 1

  allocate (twice(8), source=1)
  !$omp target enter data map(to: twice)
  !$omp target enter data map(to: twice)
  !$omp target exit data map(delete: twice)
  b = 0
  !$omp target data map(tofrom: b(:, 2:3))
  associate (view => b)
    !$omp target firstprivate(a)
    twice(1) = a(1)
    view(1, 2) = 9
    !$omp end target
  end associate
  !$omp end target data
  if (twice(1) /= 4 .or. sum(b) /= 9) stop 2

  allocate (m%edges(8), m%nodes(8), source=3)
  m%grid = 2
  !$omp target enter data map(to: m)
  !$omp target enter data map(alloc: m%nodes)
  !$omp target enter data map(to: m%edges)
  !$omp target map(tofrom: m%row) map(to: m%grid(:, :)) map(from: a(2:3))
  a(2) = m%grid(1, 1)
  !$omp end target
  !$omp target exit data map(delete: m%edges)
  !$omp target map(from: a(3:3))
  a(3) = m%nodes(8)
  !$omp end target
  !$omp target exit data map(release: m%nodes)
  !$omp target exit data map(release: m)
  if (a(3) /= 3) stop 3
end program
