module fields
  implicit none
  type field
    real :: step
  contains
    procedure, non_overridable :: report
  end type
contains
#include "procedures.inc"
end module
