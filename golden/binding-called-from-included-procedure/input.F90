module fields
  implicit none
  type field
    real :: step
  contains
    procedure :: report
  end type
contains
#include "procedures.inc"
end module
