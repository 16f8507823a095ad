! The support module is linked, though this build uses none of it.
program main
#ifdef _OPENACC
  use openacc
#endif
  implicit none
#ifdef _OPENACC
  call acc_init(acc_get_device_type())
#endif
  print *, 1
end program
