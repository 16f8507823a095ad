program main
  implicit none
  type counts
    integer :: total, parts(8)
  end type
  type(counts) :: c
  integer :: i
  c = counts(0, 2)
  !$acc parallel loop copy(c)
  do i = 1, 8
    !$acc atomic
    c%total = c%total + c%parts(i)
  end do
  if (c%total /= 16) stop 1
end program
