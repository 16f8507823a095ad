module fields
  type grid
    real, allocatable :: width(:)
  end type
contains
#include "scale.f90"
end module
