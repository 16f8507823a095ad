! A data clause or `firstprivate` may name a loop's index, and a reduction may stay on the host.
! beyond-gcc: GCC takes no clause on an index
program main
  implicit none
  integer :: a(16), i, total
  i = 0
  total = 0
  !$acc parallel loop firstprivate(i) copyout(a)
  do i = 1, 16
    a(i) = i
  end do
  !$acc parallel loop copy(a, i)
  do i = 1, 16
    a(i) = 2 * a(i)
  end do
  !$acc parallel loop if(command_argument_count() > 5) reduction(+:total)
  do i = 1, 16
    total = total + a(i)
  end do
  if (total /= 272) error stop 1
end program
