! The module that a region reaches through an operator, a generic and a binding has no directive.
program main
  use vectors
  implicit none
  type(vec) :: p(20), t
  real :: r(20)
  integer :: i
  p = [(vec(i, 1), i = 1, 20)]
  !$omp target teams distribute parallel do private(t) map(to: p) map(from: r)
  do i = 1, 20
    t = p(i) + p(i)
    r(i) = t%half(length2(t))
  end do
  if (any(r /= [(2.0*i*i + 2, i = 1, 20)])) error stop 1
end program
