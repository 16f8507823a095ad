! An exit whose entry did not run leaves the region's reference alone, and `finalize` drops only what was entered.
program main
  implicit none
  real, allocatable :: a(:), unused(:)
  integer :: k
  allocate(a(8), source=0.0)
  do k = 0, 2
    !$acc data copy(a)
    call work(a, k)
    !$acc end data
    if (a(8) /= 8*(k + 1)) error stop 1
  end do
  !$acc exit data delete(unused)
contains
  subroutine work(x, k)
    real :: x(:)
    integer :: k, i
    !$acc enter data copyin(x) if(k > 0)
    !$acc enter data copyin(x(1:4)) if(k > 1)
    !$acc parallel loop present(x)
    do i = 1, 8
      x(i) = x(i) + i
    end do
    if (k < 2) then
      !$acc exit data copyout(x)
    else
      !$acc exit data copyout(x) finalize
    end if
  end subroutine
end program
