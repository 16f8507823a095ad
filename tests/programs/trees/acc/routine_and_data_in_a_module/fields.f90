! The module's array and function reach the device for a loop in another file.
module fields
  implicit none
  integer :: weights(4)
  !$acc declare create(weights)
contains
  integer function weighted(i)
    !$acc routine seq
    integer, intent(in) :: i
    weighted = i * weights(mod(i, 4) + 1)
  end function
end module
