! An array assignment covers an array to which a caller gave bounds that do not fit a default integer.
program main
  use filling
  implicit none
  integer(8) :: first
  real, allocatable :: a(:)
  first = 2147483640_8
  allocate(a(first:first + 15))
  a = 0
  call fill(a)
  if (any(a /= 1)) error stop 1
end program
