program main
  implicit none
  type field
    real, allocatable :: q(:)
  end type
  type(field) :: a
  allocate(a%q(4))
  call fill(a)
  if (a%q(1) /= 2) error stop 1
contains
  subroutine fill(s)
    type(field) :: s
    !$omp target map(from: s%q)
    s%q(1) = 2
    !$omp end target
  end subroutine
end program
