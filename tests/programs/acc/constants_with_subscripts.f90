! A region picks the parts of named constants at run time, and two pointers share a target.
! beyond-gcc: gfortran 12 copies a constant back into read-only memory.
module lattice
  implicit none
  type limits
    real :: most(2)
  end type
  integer, parameter :: direction(0:2) = [0, 1, -1]
  real, parameter :: weight(0:2) = [0.5, 0.25, 0.25]
  type(limits), parameter :: bounds = limits([3.0, 4.0])
contains
  subroutine step(old, new)
    real, pointer :: old(:), new(:)
    character(*), parameter :: axes = 'xyz'
    integer :: cell, k
    !$acc parallel loop copyin(old) copy(new)
    do cell = 1, 2
      do k = 0, 2
        new(cell) = old(cell) + weight(k) * direction(k)**2
      end do
      new(cell) = new(cell) + bounds%most(cell) + (ichar(axes(cell:cell)) - ichar('x'))
    end do
  end subroutine
end module

program main
  use lattice
  implicit none
  real, pointer :: field(:), same(:)
  allocate (field(2), source=1.0)
  same => field
  call step(field, same)
  if (any(field /= [4.5, 6.5])) stop 1
end program
