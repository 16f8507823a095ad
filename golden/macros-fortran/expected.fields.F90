#include "device.h"
module fields
  real, allocatable :: g(:)
  !DEV_OMP declare target(g)
end module
