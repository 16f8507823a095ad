! A private array may be larger than a thread's stack, or have no declared size. A bound may be private too.
! beyond-gcc: GCC has no section in `private`
subroutine fill(w, a, n)
  implicit none
  integer :: n, w(*), a(8), i, m
  m = 8
  !$acc parallel loop private(w(1:n)) copyout(a)
  do i = 1, m
    m = i
    w(1) = m
    w(n) = m
    a(i) = w(1) + w(n)
  end do
end subroutine

program main
  implicit none
  integer, allocatable :: w(:)
  integer :: a(8)
  allocate(w(4000000))
  call fill(w, a, size(w))
  if (a(8) /= 16) error stop 1
end program
