subroutine races(a, n)
  integer :: n, i
  real :: a(n), t
  !$omp target teams distribute parallel do map(tofrom: a)
  do i = 2, n
    a(i) = a(i - 1) + 1
  end do
end subroutine
