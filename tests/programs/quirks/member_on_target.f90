! A member of a passed object in `present`, beside `if`, must compile.
module fields
  implicit none
  type field
    real, allocatable :: v(:)
  contains
    procedure :: fill
  end type
contains
  subroutine fill(self, n)
    class(field), intent(inout) :: self
    integer :: n, i
    !$acc parallel loop present(self%v) if(n > 0)
    do i = 1, n
      self%v(i) = i
    end do
  end subroutine
end module
program main
  use fields
  implicit none
  type(field) :: f
  allocate(f%v(8))
  f%v = 0
  !$acc enter data copyin(f)
  !$acc enter data copyin(f%v)
  call f%fill(8)
  !$acc exit data copyout(f%v)
  !$acc exit data delete(f)
  if (sum(f%v) /= 36) stop 1
end program
