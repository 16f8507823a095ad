! Valid OpenACC whose plain counterparts flang or gfortran reject, or get wrong.
! beyond-gcc: gfortran 12 rejects `atomic` on an allocatable, and `always`.
! one-way: OpenACC has no `barrier`, which keeps flang from folding a choice.
module state
  implicit none
  type pair
    integer :: row(8), grid(8, 8)
    integer, pointer :: extra(:)
  end type
  type(pair) :: one, many(2)
  integer :: table(8)
  !$acc declare create(table)
contains
  subroutine scale(values, count, is_short)
    integer, optional :: values(:)
    integer :: count
    logical :: is_short
    !$acc data copy(values(1:merge(2, count, is_short)))
    !$acc end data
  end subroutine
end module

program main
  use state
  implicit none
  logical, parameter :: is_checked = .true.
  integer, allocatable :: total
  integer :: i, a(8)
  allocate (total, source=0)
  !$acc parallel loop
  do i = 1, 8
    !$acc atomic
    total = total + i
  end do
  if (total /= 36) stop 1

  !$acc parallel copyout(a)
  if (is_checked) then
    !$acc loop
    do i = 1, 8
      a(i) = i
    end do
  end if
  !$acc end parallel
  if (sum(a) /= 36) stop 2
  call scale(count=8, is_short=.true.)

  table = 0
  !$acc update device(table)
  table(3:4) = 6
  !$acc serial copyin(always: table(3:4)) copyout(a)
  a = table
  !$acc end serial
  if (any(a(3:4) /= 6)) stop 3

  allocate (many(2)%extra(8), source=4)
  !$acc enter data copyin(one, many)
  !$acc data copy(one%row) copy(one%grid(:, 2:5))
  !$acc serial copyin(many(2)%extra(2:5))
  many(2)%row(1) = many(2)%extra(3)
  !$acc end serial
  !$acc end data
  !$acc update self(many(2)%row)
  !$acc exit data delete(one, many)
  if (many(2)%row(1) /= 4) stop 4
end program
