! Device code reaches functions through an assignment, a bound operator, its own operator and a statement function.
module pairs
  implicit none
  private
  public :: pair, assignment(=), operator(.dot.), operator(==), cube
  type :: pair
    real :: x, y
  end type
  interface assignment(=)
    module procedure from_real, from_text
  end interface
  interface operator(.dot.)
    module procedure dot
  end interface
  interface operator(.eq.)
    module procedure same
  end interface
contains
  subroutine from_real(p, x)
    type(pair), intent(out) :: p
    real, intent(in) :: x
    p%x = x; p%y = 1
  end subroutine
  subroutine from_text(p, text)
    type(pair), intent(out) :: p
    character(*), intent(in) :: text
    read(text, *) p%x, p%y
  end subroutine
  real function dot(a, b)
    type(pair), intent(in) :: a, b
    dot = a%x*b%x + a%y*b%y
  end function
  logical function same(a, b)
    type(pair), intent(in) :: a, b
    same = a%x == b%x
  end function
  real function cube(x)
    real, intent(in) :: x
    cube = x**3
  end function
end module
program main
  use pairs
  implicit none
  type(pair) :: t
  real :: r(8), shifted, x, offset
  integer :: i
  shifted(x) = cube(x) + offset
  offset = 2
  !$omp target teams distribute parallel do private(t) map(from: r)
  do i = 1, 8
    t = real(i)
    r(i) = t .dot. t
    if (t == t) r(i) = r(i) + shifted(2.0)
  end do
  if (r(3) /= 20) error stop 1
end program
