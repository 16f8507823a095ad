program main
  implicit none
  integer, allocatable :: total
  integer :: i
  total = 1
  !$omp target teams distribute parallel do map(tofrom: total)
  do i = 1, 4
    !$omp atomic update
    total = total + i
  end do
  if (total /= 11) error stop 1
end program
