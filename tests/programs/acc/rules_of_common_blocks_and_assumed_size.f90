! A data clause may name a common block, and a section of an assumed-size array that states its end.
subroutine double_columns(a, columns)
  implicit none
  integer :: columns, a(3, *), j
  !$acc parallel loop copy(a(:, 1:columns))
  do j = 1, columns
    a(:, j) = 2 * a(:, j)
  end do
end subroutine

program main
  implicit none
  integer :: values(4), factor, grid(3, 3), i
  common /state/ values, factor
  values = 1; factor = 3; grid = 1

  ! The name of the block stands for each of its variables, so that its scalar is no longer a copy.
  !$acc data copy(/state/)
  !$acc serial
  factor = factor + 1
  !$acc end serial
  !$acc parallel loop
  do i = 1, 4
    values(i) = factor * i
  end do
  !$acc end data
  if (factor /= 4 .or. values(4) /= 16) error stop 1

  ! With no clause, each variable of the block has its own attribute.
  !$acc serial
  factor = 7
  values(1) = factor
  !$acc end serial
  if (factor /= 4 .or. values(1) /= 7) error stop 2

  call double_columns(grid, 2)
  if (sum(grid) /= 15) error stop 3
end program
