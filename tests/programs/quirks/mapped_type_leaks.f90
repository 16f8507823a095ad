! An allocatable array of plain structures stays on the device between kernels, and then leaves it.
program main
  implicit none
  type particle
    real :: x, v
  end type
  type(particle), allocatable :: p(:)
  integer :: i, n
  do n = 4, 5
    allocate(p(n))
    p%x = 0; p%v = 1
    !$acc data copy(p)
    !$acc parallel loop present(p)
    do i = 1, n
      p(i)%x = i
    end do
    !$acc parallel loop
    do i = 1, n
      p(i)%x = p(i)%x + p(i)%v
    end do
    !$acc end data
    if (p(n)%x /= n + 1) error stop 1
    deallocate(p)
  end do
end program
