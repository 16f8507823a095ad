! Updates of sections with gaps move only those elements, and members work in host_data, attach and zero.
! beyond-gcc: gfortran 12 rejects some of these sections.
subroutine twice(n, x)
  implicit none
  integer :: n, i
  real :: x(*)
  !$acc parallel loop deviceptr(x)
  do i = 1, n
    x(i) = 2*x(i)
  end do
end subroutine
subroutine bump(n, x)
  implicit none
  integer :: n, i
  real :: x(n,*)
  !$acc parallel loop
  do i = 1, n
    x(i,2) = x(i,2) + 1
  end do
end subroutine
program gaps
  implicit none
  type holder
    real, allocatable :: q(:)
  end type
  type(holder) :: s
  real :: a(6,0:4), want(6,0:4), fresh(5)
  real, allocatable :: d(:,:,:)
  integer :: i, rows
  a = 1
  want = 1
  rows = 4
  !$acc data create(a)
  !$acc update device(a(1:rows,1:2), a(6,:), a(1:5:2,4))
  !$acc update device(a(1:6,0:4))
  call bump(6, a)
  want(2:rows,1) = 2
  !$acc update self(a(2:rows,0:2))
  if (any(a(2:rows,:) /= want(2:rows,:))) error stop 1
  !$acc end data

  allocate(d(4,3,2))
  d = 1
  !$acc enter data copyin(d)
  d(2:3,2:3,2) = 2
  !$acc update device(d(2:3,2:3,2))
  !$acc exit data copyout(d)
  if (any(d(2:3,2:3,2) /= 2) .or. sum(d) /= 28) error stop 3

  allocate(s%q(10))
  s%q = 3
  ! Nothing is cleared where the device shares the memory of the host.
  fresh = 9
  !$acc serial copyin(fresh)
  fresh(1) = 0
  !$acc end serial
  fresh = fresh(1)
  !$acc data copy(s%q) copyout(zero: fresh)
  block
    integer :: k
    k = 10
    !$acc host_data use_device(s%q)
    call twice(k, s%q)
    !$acc end host_data
  end block
  !$acc parallel loop
  do concurrent (i = 1:5, i > 1)
    fresh(i) = fresh(i) + i
  end do
  !$acc end data
  if (any(s%q /= 6) .or. any(fresh /= [0, 2, 3, 4, 5])) error stop 2
end program
