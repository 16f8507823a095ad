program driver
  use fields
  implicit none
  integer :: i, total
  weights = [1, 2, 3, 4]
  !$acc update device(weights)
  total = 0
  !$acc parallel loop reduction(+:total)
  do i = 1, 8
    total = total + weighted(i)
  end do
  if (total /= 88) error stop 1
end program
