program main
  implicit none
  type :: box
    integer :: k
  end type
  class(box), allocatable :: o
  allocate(o)
  o%k = 1
  !$omp target enter data map(to: o)
  !$omp target exit data map(from: o)
  if (o%k /= 1) error stop 1
end program
