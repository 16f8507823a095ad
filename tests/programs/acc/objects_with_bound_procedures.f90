! Bound procedures enter, use, update and remove a polymorphic object, whose pointer members trade their targets.
! one-way: the routines of OpenACC take no object with bound procedures
module m
  implicit none
  type :: solver
    integer :: n
    real :: step
    real, pointer :: old(:) => null(), new(:) => null()
    real, allocatable :: source(:)
  contains
    procedure :: start, advance, finish
  end type
contains
  subroutine start(self)
    class(solver) :: self
    allocate(self%old(8), self%new(8), self%source(8))
    self%n = 8; self%step = 2; self%old = 0; self%source = 1
    !$acc enter data copyin(self, self%old, self%source) create(self%new)
  end subroutine
  subroutine advance(self, total)
    class(solver) :: self
    real, pointer :: spare(:)
    real :: total
    integer :: i
    total = 0
    !$acc parallel loop present(self%old, self%new, self%source) reduction(+:total)
    do i = 1, self%n
      self%new(i) = self%old(i) + self%step * self%source(i)
      total = total + self%new(i)
    end do
    spare => self%old; self%old => self%new; self%new => spare
    !$acc update self(self%old)
  end subroutine
  subroutine finish(self)
    class(solver) :: self
    !$acc exit data delete(self%old, self%new, self%source, self)
  end subroutine
end module
program main
  use m
  type(solver), allocatable :: s
  real :: total
  allocate(s)
  call s%start()
  do k = 1, 3
    call s%advance(total)
    if (total /= 16 * k .or. s%old(8) /= 2 * k) error stop 1
  end do
  call s%finish()
end program
