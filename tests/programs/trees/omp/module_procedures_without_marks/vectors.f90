module vectors
  implicit none
  type :: vec
    real :: x, y
  contains
    procedure, nopass :: half
  end type
  interface operator(+)
    module procedure add
  end interface
  interface length2
    module procedure length2_vec
  end interface
contains
  pure function add(a, b) result(c)
    type(vec), intent(in) :: a, b
    type(vec) :: c
    c%x = a%x + b%x; c%y = a%y + b%y
  end function
  pure real function length2_vec(a)
    type(vec), intent(in) :: a
    length2_vec = a%x**2 + a%y**2
  end function
  pure real function half(x)
    real, intent(in) :: x
    half = x/2
  end function
end module
