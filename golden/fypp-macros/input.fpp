#:include 'macros.fpp'
module m
  implicit none
contains
  real function sq(x)
    $:GPU_ROUTINE()
    real, intent(in) :: x
    sq = x*x
  end function
end module
program main
  use m
  implicit none
  real :: a(8,8), b(8,8), t, s
  integer :: i, j
  a = 2; s = 0
  #:call GPU_DATA(copyin='[a]', copyout='[b]')
    $:GPU_LOOP(collapse=2)
    do j = 1, 8
      do i = 1, 8
        t = sq(a(i,j))
        b(i,j) = t + 1
      end do
    end do
    $:GPU_UPDATE(host='[b]')
    if (b(3,3) /= 5) stop 1
    $:GPU_LOOP(reduction='s')
    do j = 1, 8
      s = s + b(j,j)
    end do
  #:endcall GPU_DATA
  if (s /= 40) stop 2
end program
