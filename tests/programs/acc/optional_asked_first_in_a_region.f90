! The first kernel of a data region asks for an optional argument, and more follows it.
program main
  implicit none
  integer :: a(4)
  call fill(a)
  if (any(a /= 1)) stop 1
contains
  subroutine fill(a, steps)
    integer :: a(4), i
    integer, optional :: steps(:)
    !$acc data create(a) copyin(steps)
    !$acc kernels loop
    do i = 1, 4
      a(i) = 1
      if (present(steps)) a(i) = steps(i)
    end do
    !$acc update self(a)
    !$acc end data
  end subroutine
end program
