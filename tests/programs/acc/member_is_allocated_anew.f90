! A member gets other bounds while its parent stays on the device, and updates of the parent leave the member alone.
! beyond-gcc: GCC 12 overwrites the attached pointer in an update of its structure.
program main
  implicit none
  type field
    integer :: n
    real, allocatable :: q(:,:)
  end type
  type(field) :: s
  integer :: i, j, n
  !$acc enter data create(s)
  do n = 2, 4
    allocate(s%q(n, 0:n))
    !$acc enter data create(s%q)
    s%n = n
    !$acc update device(s)
    !$acc parallel loop collapse(2) present(s)
    do j = 0, n
      do i = 1, n
        s%q(i,j) = i + j * s%n
      end do
    end do
    !$acc update device(s)
    !$acc update self(s%q(1,:))
    if (s%q(1,n) /= 1 + n * n) error stop 1
    !$acc exit data copyout(s%q)
    if (s%q(n,n) /= n + n * n) error stop 2
    deallocate(s%q)
  end do
  !$acc exit data delete(s)
end program
