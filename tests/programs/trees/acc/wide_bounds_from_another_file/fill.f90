module filling
  implicit none
contains
  subroutine fill(a)
    real, allocatable :: a(:)
    !$acc kernels copy(a)
    a = 1
    !$acc end kernels
  end subroutine
end module
