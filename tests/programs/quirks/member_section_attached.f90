program main
  implicit none
  type :: box
    integer :: a(4)
  end type
  type(box) :: o(2)
  o(2)%a = 1
  !$omp target enter data map(to: o)
  !$omp target data map(to: o(2)%a(2:3))
  !$omp target
  o(2)%a(2) = 5
  !$omp end target
  !$omp end target data
  !$omp target exit data map(from: o)
  if (sum(o(2)%a) /= 8) error stop 1
end program
