program main
  implicit none
  type field
    real, allocatable :: q(:), spare(:)
  end type
  type(field) :: s
  allocate(s%q(4))
  !$omp target map(s, s%q, s%spare)
  s%q(1) = 2
  !$omp end target
  if (s%q(1) /= 2) error stop 1
end program
