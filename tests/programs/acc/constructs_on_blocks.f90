! A construct on a `block` needs no end directive, and may still have one.
program main
  implicit none
  real :: a(30), b(30)
  integer :: i
  !$acc data copyout(b)
  b = 0
  !$acc data copyout(a)
  named: block
    !$acc kernels
    block
      do i = 1, 30
        a(i) = i
      end do
      do i = 1, 30
        b(i) = a(31 - i)
      end do
    end block
  end block named
  if (sum(a) /= 465) error stop 1
  !$acc end data
  !$acc serial copy(a)
  block
    a(1) = 2
  end block
  a(2) = 3
  !$acc end serial
  !$acc serial copy(a)
  block
    a(3) = 4
  end block
  if (sum(a) /= 468 .or. sum(b) /= 465) error stop 2
end program
