program main
  implicit none
  integer, allocatable :: row(:)
  integer :: a(4), i
  allocate(row(3))
  !$omp target teams distribute parallel do private(row) map(from: a)
  do i = 1, 4
    row = i
    a(i) = sum(row)
  end do
  if (a(4) /= 12) error stop 1
end program
