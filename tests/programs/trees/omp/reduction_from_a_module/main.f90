! Another file says what `+` means for the type of a dummy argument.
! one-way: flang crashes on the block that holds the sum of each gang
program main
  use sums
  implicit none
  type(pair) :: total
  call add_up(total)
  if (total%a /= 10 .or. total%b /= 4) error stop 1
contains
  subroutine add_up(s)
    type(pair), intent(inout) :: s
    integer :: i
    !$omp target teams distribute parallel do reduction(+: s)
    do i = 1, 4
      s = pair(s%a + i, s%b + 1)
    end do
  end subroutine
end program
