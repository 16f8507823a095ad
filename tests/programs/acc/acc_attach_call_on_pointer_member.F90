! acc_attach makes a pointer member that views part of another member usable on the device.
! beyond-gcc: the library of gfortran 12 has no `acc_attach`
program main
  use openacc
  implicit none
  type :: cloud
    real, pointer :: all(:,:), ice(:)
  end type
  type(cloud) :: c
  integer :: i
  allocate(c%all(16,2))
  c%all = 1
  c%ice => c%all(:,2)
  !$acc enter data copyin(c)
  !$acc enter data copyin(c%all)
#ifdef _OPENACC
  call acc_attach(c%ice)
#endif
  !$acc parallel loop present(c)
  do i = 1, 16
    c%ice(i) = i
  end do
#ifdef _OPENACC
  call acc_detach(c%ice)
#endif
  !$acc exit data copyout(c%all)
  !$acc exit data delete(c)
  if (any(c%all(:,2) /= [(i, i = 1, 16)])) error stop 1
end program
