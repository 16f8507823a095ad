! `kernels` reads the device's values of scalars that another file has put there.
! beyond-gcc: its test device takes every module variable to be present
module solver
  implicit none
  type stepper
  contains
    procedure :: run => step
  end type
  real :: shift = 0
contains
  subroutine step(self, a, factor)
    class(stepper) :: self
    real :: a(4), factor
    !$acc kernels
    a = factor * a + shift
    !$acc end kernels
  end subroutine
end module
