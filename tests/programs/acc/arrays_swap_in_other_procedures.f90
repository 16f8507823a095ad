! Mapped pointers and allocatables trade their storage in other procedures.
! beyond-gcc: GCC 12 keeps the old targets of mapped pointers
module m
  real, pointer :: old(:), new(:)
  real, allocatable :: a(:), b(:)
contains
  subroutine trade(x, y)
    real, pointer :: x(:), y(:), spare(:)
    spare => x; x => y; y => spare
  end subroutine
  subroutine rotate()
    real, allocatable :: spare(:)
    call move_alloc(a, spare); call move_alloc(b, a); call move_alloc(spare, b)
  end subroutine
end module
program main
  use m
  implicit none
  integer :: i, step
  allocate(old(8), new(8), a(8), b(8))
  old = 0; a = 0; b = 0
  !$acc enter data copyin(old) create(new)
  !$acc data copy(a, b)
  do step = 1, 3
    !$acc parallel loop present(old, new, a, b)
    do i = 1, 8
      new(i) = old(i) + 1
      b(i) = a(i) + 2
    end do
    call trade(old, new)
    call rotate()
    !$acc update self(old)
    if (old(8) /= step) error stop 1
  end do
  !$acc end data
  !$acc exit data delete(old, new)
  if (a(8) /= 6 .or. b(8) /= 4) error stop 2
end program
