! Declared allocatables follow each form of allocation, and a procedure's data leaves on every way out.
! beyond-gcc: gfortran 12 takes no assumed-size array in `declare`.
module store
  implicit none
  !$acc declare create(table, spare)
  real, allocatable :: table(:), spare(:)
contains
  real function look_up(i)
    !$acc routine seq
    integer, intent(in) :: i
    look_up = table(i)
  end function

  subroutine sweep(a, n, way, total, extra)
    integer, intent(in) :: n, way
    real, intent(inout) :: a(n)
    real, intent(out) :: total
    real, optional :: extra(:)
    real, allocatable :: work(:), other(:, :)
    !$acc declare device_resident(work, other)
    !$acc declare copy(a) copyin(extra)
    real :: scratch(n)
    !$acc declare create(scratch)
#ifdef NEVER_DEFINED
    integer :: unused
#endif
    integer :: i, status
    total = 0
    if (way == 0) return
    if (n > 0) allocate(work(n), & ! both
                        other(n, 2), stat=status)
    !$acc parallel loop present(work, other, scratch)
    do i = 1, n
      work(i) = way
      other(i, 2) = 1
      scratch(i) = 0
      a(i) = a(i) + 1
    end do
    !$acc parallel loop reduction(+:total)
    do i = 1, n
      total = total + work(i) + other(i, 2) + scratch(i)
    end do
    if (way == 1) return
    if (way == 2) go to 90
    if (way == 3) go to 99
    if (allocated(work)) deallocate(work)
    deallocate(other, stat=status)
90  return
99 end subroutine
end module

program main
  use store
  implicit none
  real :: a(6), total
  integer :: way, i
  do way = 1, 4
    a = way
    call sweep(a, 6, way, total)
    if (total /= 6*(way + 1) .or. any(a /= way + 1)) error stop 1
  end do
  do way = 1, 2
    allocate(spare(4*way), source=real(way))
    !$acc update device(spare)
    call move_alloc(spare, table)
    total = 0
    !$acc parallel loop reduction(+:total)
    do i = 1, 4*way
      total = total + look_up(i)
    end do
    if (total /= 4*way*way) error stop 2
  end do
  deallocate(table)
end program
