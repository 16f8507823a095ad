! What OpenMP does with each kind of Fortran variable that no clause of `target` names.
program main
  implicit none
  integer, target :: aimed_at
  integer, allocatable :: boxed, never(:), list(:)
  integer, pointer :: pointed
  character :: letter
  complex :: z
  integer :: i, j, b(4, 4), values(2), factor
  common /state/ values, factor

  ! A scalar that is a target, an allocatable or a pointer is mapped both ways, as a character is. Others are copies.
  allocate (boxed, pointed)
  aimed_at = 0; boxed = 1; pointed = 2; letter = 'a'; z = 3
  !$omp target
  aimed_at = 7; boxed = boxed + int(z); pointed = pointed + 1; letter = 'b'; z = 0
  !$omp end target
  if (aimed_at /= 7 .or. boxed /= 4 .or. pointed /= 3 .or. letter /= 'b' .or. z /= 3) error stop 1

  ! An allocatable keeps its bounds, or stays unallocated.
  allocate (list(-1:1), source=0)
  !$omp target
  if (.not. allocated(never)) list(-1) = lbound(list, 1)
  !$omp end target
  if (list(-1) /= -1) error stop 2

  ! The index of a sequential loop is private to the construct around it.
  i = -1; j = -1
  !$omp target teams distribute parallel do
  do i = 1, 4
    do j = 1, 4
      b(j, i) = i * j
    end do
  end do
  if (b(4, 3) /= 12 .or. i /= -1 .or. j /= -1) error stop 3

  ! The name of a common block stands for each of its variables.
  values = 1; factor = 3
  !$omp target map(/state/)
  factor = factor + 1
  values(2) = factor
  !$omp end target
  if (factor /= 4 .or. values(2) /= 4) error stop 4
end program
