! A declared allocatable of structures is read by a routine and a kernel, and then allocated anew.
! beyond-gcc: GCC 12 does not allocate a declared allocatable on the device
module m
  implicit none
  type field
    real, pointer :: f(:,:)
    integer :: n
  end type
  type(field), allocatable :: r(:)
  !$acc declare create(r)
contains
  real function at(k)
    !$acc routine seq
    integer :: k
    at = r(k)%f(2,2) * size(r)
  end function
end module
program main
  use m
  implicit none
  integer :: k, n
  real :: total
  do n = 2, 3
    allocate(r(n))
    do k = 1, n
      allocate(r(k)%f(2,2))
      !$acc enter data create(r(k)%f)
    end do
    total = 0
    !$acc parallel loop reduction(+:total)
    do k = 1, n
      r(k)%f(2,2) = 1
      total = total + at(k)
    end do
    if (total /= n * n) error stop 1
    do k = 1, n
      !$acc exit data delete(r(k)%f)
    end do
    deallocate(r)
  end do
end program
