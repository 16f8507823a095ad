#include "device.h"
module fields
  real, allocatable :: g(:)
  !DEV_ACC declare create(g)
end module
