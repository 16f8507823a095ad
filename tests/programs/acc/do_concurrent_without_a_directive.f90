! In `parallel`, the gangs share a `do concurrent` that has no directive, unless it fills an array of their own.
! beyond-gcc: GCC lets every gang run such a loop
! parallel-loops: 3
program main
  implicit none
  real :: p(40), q(40, 2), w(40)
  integer :: i, j
  p = 1
  q = 1
  !$acc parallel copy(p, q) num_gangs(3) private(w)
  do concurrent (i = 1:40)
    w(i) = i
  end do
  !$acc loop gang(static:1) vector
  do i = 1, 40
    p(i) = p(i) + w(41 - i)
  end do
  do concurrent (i = 1:40, j = 1:2)
    q(i, j) = q(i, j) + 1
  end do
  !$acc end parallel
  !$acc parallel copy(p)
  do concurrent (i = 1:40)
    p(i) = p(i) + i
  end do
  !$acc end parallel
  if (any(p /= 42) .or. any(q /= 2)) error stop 1
end program
