! An exit leaves alone what a region holds, although the data is freed soon after that region.
program main
  implicit none
  integer, allocatable :: a(:)
  integer :: grid(4, 4)
  allocate (a(8), source=1)
  grid = 1
  !$acc data copy(a)
  !$acc enter data create(a)
  !$acc exit data copyout(a) finalize
  !$acc serial present(a)
  a(8) = 2
  !$acc end serial
  !$acc end data
  if (a(8) /= 2) stop 1
  deallocate (a)
  ! A part of one column is contiguous.
  !$acc enter data copyin(grid(2:3, 3:3))
  !$acc serial present(grid(2:3, 3))
  grid(3, 3) = 5
  !$acc end serial
  !$acc exit data copyout(grid(2:3, 3:3))
  if (sum(grid) /= 20) stop 2
end program
