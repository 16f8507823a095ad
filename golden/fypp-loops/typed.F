module typed
  implicit none
contains
#:for name, type in [('r', 'real'), ('z', 'complex(8)')]
#:include "body.inc"
#:endfor
end module
program main
  use typed
  real :: a(5)
  complex(8) :: z(5)
  call fill_r(a, 5); call fill_z(z, 5)
  if (a(5) /= 5 .or. z(2) /= 2) stop 1
end
