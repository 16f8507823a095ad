! A kernel asks whether optional arguments are present, and uses them only if they are.
program main
  implicit none
  integer :: a(9), total
  call fill(a, 9)
  if (any(a /= 5)) error stop 1
  total = 1
  call fill(a, 9, 2, [1, 2, 3], a * 0 + 100, total)
  if (a(3) /= 113 .or. total /= 10) error stop 2
contains
  subroutine fill(a, n, factor, shaped, sized, total)
    integer, intent(in) :: n
    integer, intent(out) :: a(n)
    integer, optional, intent(in) :: factor, shaped(:), sized(n)
    integer, optional :: total
    logical :: has_sized
    integer :: i
    has_sized = present(sized)
    !$acc parallel loop copyout(a) copyin(factor)
    do i = 1, n
      a(i) = 5
      if (present(factor)) a(i) = a(i) * factor
      if (present(shaped)) a(i) = a(i) + shaped(3)
      if (has_sized) a(i) = a(i) + sized(i)
    end do
    !$acc serial copy(total)
    if (present(total)) total = total + n
    !$acc end serial
  end subroutine
end program
