#include "device.h"
#ifdef CHECKED
#define FETCH(x) !$acc update self(x)
#else
#define FETCH(x)
#endif
subroutine fill(n)
  use fields
  integer :: n, i
  real :: t
  allocate(g(n))
  !DEV_ACC parallel loop &
  !DEV_ACC present(g)
  do i = 1, n
    t = i
    g(i) = t
  end do
  FETCH(g)
end subroutine
