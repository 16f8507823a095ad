! not-kept: the translation has code of its own, and the file has no preprocessor
program main
  implicit none
  type :: box
    integer :: a(4)
    integer, pointer :: p(:)
  end type
  type(box) :: o
  integer, pointer :: a(:), b(:), t(:)
  allocate(o%p(0:3), a(2), b(2))
  o%a = 1; o%p = 1; a = 1; b = 2
  !$omp target map(tofrom: o%p)
  o%p(2) = 3
  !$omp end target
  call set(o)
  if (o%p(2) /= 3 .or. o%a(2) /= 4) error stop 1

  !$omp target enter data map(to: o%a)
  o%a(3) = 5
  !$omp target update to(o%a(3:4))
  !$omp target exit data map(from: o%a)
  if (any(o%a /= [1, 4, 5, 1])) error stop 2

  !$omp target data map(tofrom: a, b)
  t => a; a => b; b => t
  !$omp target
  a(1) = a(1) + 10
  !$omp end target
  t => a; a => b; b => t
  !$omp end target data
  if (a(1) /= 1 .or. b(1) /= 12) error stop 3
contains
  subroutine set(o)
    type(box) :: o
    !$omp target map(tofrom: o%a(2:3))
    o%a(2) = 4
    !$omp end target
  end subroutine
end program
