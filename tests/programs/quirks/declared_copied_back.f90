module state
  integer, allocatable :: values(:)
  !$acc declare create(values)
end module

program declared_copied_back
  use state
  implicit none
  allocate (values(8))
  values = 1
  !$acc update device(values)
  values = 2
  !$acc data copyout(values)
  !$acc end data
  if (any(values /= 2)) stop 1
end program
