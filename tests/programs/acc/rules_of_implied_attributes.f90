! What OpenACC does with a variable that no clause names, for each kind of Fortran variable.
module kinds_of_variable
  implicit none
  integer, protected :: guarded = 5
contains
  ! A `value` dummy and a function's result are scalars like any other.
  integer function result_of(by_value)
    integer, value :: by_value
    integer :: seen(1)
    result_of = 1
    !$acc serial
    seen(1) = by_value + result_of + guarded
    by_value = 0
    result_of = 0
    !$acc end serial
    !$acc kernels
    result_of = result_of + by_value + seen(1)
    !$acc end kernels
  end function
end module

program main
  use kinds_of_variable
  implicit none
  integer, allocatable :: boxed
  integer, pointer :: pointed
  character :: letter
  complex :: z
  logical :: flag
  integer :: i, j, a(4), b(4, 4)

  ! An allocatable, a pointer and a character are aggregates, which are copied both ways. The others are copies.
  allocate (boxed, pointed)
  boxed = 1; pointed = 2; letter = 'a'; z = 3; flag = .false.
  !$acc serial
  boxed = boxed + int(z); pointed = pointed + 1; letter = 'b'; z = 0; flag = .true.
  !$acc end serial
  if (boxed /= 4 .or. pointed /= 3 .or. letter /= 'b' .or. z /= 3 .or. flag) error stop 1

  if (result_of(2) /= 11) error stop 2

  ! The index of every loop is private, and so is a variable of a `block`.
  i = -1; j = -1
  !$acc parallel loop
  do i = 1, 4
    block
      integer :: own
      own = 0
      do j = 1, 4
        own = own + i
        b(j, i) = own
      end do
    end block
  end do
  if (b(4, 3) /= 12 .or. i /= -1 .or. j /= -1) error stop 3

  ! The index of an implied `do` or a `forall` is no variable of the procedure.
  !$acc serial
  a = [(j, j = 1, 4)]
  forall (i = 1:4) a(i) = a(i) + i
  !$acc end serial
  if (a(4) /= 8 .or. i /= -1 .or. j /= -1) error stop 4
end program
