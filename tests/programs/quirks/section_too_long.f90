! An update of a part of one column leaves the other elements alone.
program main
  implicit none
  integer, allocatable :: d(:, :, :)
  allocate (d(4, 3, 2), source=1)
  !$acc enter data copyin(d)
  d(2:3, 3, 2) = 2
  !$acc update device(d(2:3, 3, 2), d(4, 3, 2))
  !$acc exit data copyout(d)
  if (sum(d) /= 26) stop 1
end program
