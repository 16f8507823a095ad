! A region picks an element of a named constant at run time.
program main
  implicit none
  integer, parameter :: direction(0:2) = [4, 5, 6]
  integer :: a(0:2), k
  !$omp target teams distribute parallel do map(from: a)
  do k = 0, 2
    a(k) = direction(k)
  end do
  if (any(a /= direction)) stop 1
end program
