! A manual deep copy through a passed object named `this`, in the habits that nvfortran allows.
module clouds
  implicit none
  type :: cloud
    real, pointer :: water(:) => null()
  contains
    procedure :: put
    procedure :: get
  end type
contains
  subroutine put(this)
    class(cloud), intent(inout) :: this
    !$acc enter data copyin(this%water) if(allocated(this%water))
  end subroutine
  subroutine get(this, quiet)
    class(cloud), intent(inout) :: this
    logical, intent(in) :: quiet
#ifdef _OPENACC
    if (associated(this%water) .and. quiet == .false.) error stop 3
#endif
    !$acc exit data copyout(this%water) if(allocated(this%water))
  end subroutine
  subroutine square(n, x, y)
    !$acc routine vector
    integer, intent(in) :: n
    real, intent(in) :: x(n)
    real, intent(out) :: y(n)
    integer :: i
    associate (scratch => y)
      !$acc loop vector private(scratch)
      do i = 1, n
        scratch(i) = x(i)
        if (x(i) > 1) y(i) = scratch(i)**2
      end do
    end associate
  end subroutine
end module
