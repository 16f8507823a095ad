! A region's condition, bounds and subscripts count as they were on entry.
program main
  implicit none
  type field
    real, allocatable :: q(:)
  end type
  type(field) :: f(2)
  real :: a(8)
  integer :: i, k, n
  logical :: offloads
  allocate(f(1)%q(8))
  a = 0; n = 8; k = 1; offloads = .true.
  do
    !$acc data copyout(a(1:n)) copyin(f) copyout(f(k)%q) if(offloads)
    !$acc parallel loop
    do i = 1, 8
      a(i) = i
      f(k)%q(i) = 2
    end do
    n = 1; k = 2; offloads = .false.
    if (n == 1) exit
    !$acc end data
  end do
  if (sum(a) /= 36 .or. any(f(1)%q /= 2)) error stop 1
end program
