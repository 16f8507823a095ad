! An array assignment covers bounds beyond the default integers, and allocates its left side where the host runs it.
program main
  implicit none
  integer(8), parameter :: first = 2147483640_8
  real, allocatable :: a(:), c(:)
  real :: b(8)
  logical :: on_device
  on_device = command_argument_count() > 5
  allocate(a(first:first + 15))
  a = 0
  b = 1
  !$acc kernels copy(a)
  a = 1
  !$acc end kernels
  if (any(a /= 1)) error stop 1
  !$acc kernels if(on_device)
  a = 2 * b
  c = a + 1
  !$acc end kernels
  if (size(a) /= 8 .or. any(c /= 3)) error stop 2
end program
