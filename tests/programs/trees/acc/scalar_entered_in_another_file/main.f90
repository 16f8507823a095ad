program main
  use solver, only: stepper, offset => shift
  implicit none
  type(stepper) :: s
  real :: a(4) = 1, alpha = 0
  call send(alpha)
  call send(offset)
  call s%run(a, factor=alpha)
  if (any(a /= 6)) error stop 1
contains
  subroutine send(x)
    real :: x
    !$acc enter data create(x)
    !$acc serial present(x)
    x = 3
    !$acc end serial
  end subroutine
end program
