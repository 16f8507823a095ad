! Inside select type, one directive copies the object in and a member in and out.
! one-way: the components of the selected type are not known
module optics
  implicit none
  type, abstract :: props
    real, allocatable :: tau(:)
  end type
  type, extends(props) :: two
    real, allocatable :: ssa(:)
  end type
contains
  subroutine scale(p)
    class(props), intent(inout) :: p
    integer :: i
    select type (p)
    type is (two)
      !$acc data copyin(p)
      !$acc data copyin(p%tau) copyout(p%ssa)
      !$acc parallel loop
      do i = 1, 12
        p%ssa(i) = 3*p%tau(i)
      end do
      !$acc end data
      !$acc end data
    end select
  end subroutine
end module
program main
  use optics
  implicit none
  type(two) :: b
  allocate(b%tau(12), b%ssa(12))
  b%tau = 2; b%ssa = 0
  call scale(b)
  if (any(b%ssa /= 6)) error stop 1
end program
