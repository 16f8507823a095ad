! No directive here may name the component that OpenMP maps with `s`.
module fields
  implicit none
  type field
    private
    integer, public :: n
    real, allocatable :: q(:)
  end type
end module
program main
  use fields
  implicit none
  type(field) :: s
  !$omp target map(s)
  s%n = 1
  !$omp end target
end program
