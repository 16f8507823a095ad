program p
  implicit none
  type :: patch
    integer, allocatable :: q(:)
  end type
  type(patch) :: s(2)
  integer :: total
  allocate(s(1)%q(4), s(2)%q(4))
  s(1)%q = 0
  s(2)%q = 0
  !$acc data copyin(s)
  s(2)%q = 3
  !$acc data copyin(always: s(2)%q)
  !$acc serial copyout(total) present(s)
  total = s(2)%q(4)
  !$acc end serial
  !$acc end data
  !$acc end data
  if (total /= 3) error stop 1
end program
