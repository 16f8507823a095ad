! The expression of an `atomic` may name other parts of the variable that it updates.
program main
  implicit none
  type counts
    integer :: total, most, next, parts(8)
  end type
  type(counts) :: c
  integer :: i, ticket, seen(8)
  integer, allocatable :: a(:)
  c = counts(0, 0, 0, [(i, i = 1, 8)])
  allocate(a(0:8))
  a = [(i, i = 0, 8)]
  seen = 0
  !$acc parallel loop copy(c, a, seen) private(ticket)
  do i = 1, 8
    !$acc atomic update
    c%total = c%total + c%parts(i)
    !$acc atomic
    c%most = max(c%most, c%parts(i))
    !$acc end atomic
    !$acc atomic capture
    c%next = c%next + c%parts(1)
    ticket = c%next
    !$acc end atomic
    seen(ticket) = 1
    !$acc atomic
    a(0) = a(0) + a(i)
  end do
  if (c%total /= 36 .or. c%most /= 8 .or. a(0) /= 36 .or. any(seen /= 1)) stop 1
end program
