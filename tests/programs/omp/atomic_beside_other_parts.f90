! The expression of an `atomic` may name other parts of the variable that it updates.
! not-kept: the translation has code of its own, and the file has no preprocessor
! beyond-gcc: gfortran takes any part of the variable for the target.
program main
  implicit none
  type counts
    integer :: total, parts(8)
  end type
  type(counts) :: c
  integer :: i
  c = counts(0, 2)
  !$omp target teams distribute parallel do map(tofrom: c)
  do i = 1, 8
    !$omp atomic
    c%total = c%total + c%parts(i)
  end do
  if (c%total /= 16) stop 1
end program
