program main
  implicit none
  type field
    real, allocatable :: q(:)
  end type
  type(field) :: s
  allocate(s%q(2))
  !$omp target data map(s)
  s%q = 5
  !$omp target update to(s%q)
  !$omp target
  s%q(1) = s%q(2) + 1
  !$omp end target
  !$omp end target data
  if (s%q(1) /= 6) error stop 1
end program
