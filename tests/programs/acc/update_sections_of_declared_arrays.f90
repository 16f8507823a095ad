! An update moves the elements that it names, also of a declared array and under another name.
module fields
  implicit none
  integer :: a(0:6), b(3, 4)
  !$acc declare create(a, b)
end module
program main
  use fields
  implicit none
  integer :: i, total
  a = [(i, i = 0, 6)]
  b = reshape([(i, i = 1, 12)], [3, 4])
  !$acc update device(a(2:5), a(6), b(2:3, 3:4))
  !$acc serial copyout(total)
  total = sum(a(2:6)) + b(2, 3) + b(3, 4)
  a(4) = 40
  a(5) = 50
  !$acc end serial
  associate (c => a)
    !$acc update self(c(4:5))
  end associate
  if (total /= 40 .or. a(4) /= 40 .or. a(5) /= 50) stop 1
end program
