! The data routines count references, take lengths in bytes, and accept any type and rank.
! beyond-gcc: the module of gfortran 12 lacks some of these routines.
program runtime_data_routines
  use, intrinsic :: iso_c_binding
  use openacc
  implicit none
  integer, parameter :: n = 40
  real(8), allocatable, target :: a(:, :)
  integer :: b(n), back(n), i
  logical :: is_separate
  type(c_ptr) :: memory

  allocate (a(n, 3), source=1d0)
  b = 2
  is_separate = .not. acc_is_present(b)
  call acc_copyin(a)
  call acc_copyin(a(1, 1), 8 * size(a))
  call acc_create_async(b(1:n / 2), 1)
  call acc_wait(1)
  if (.not. acc_is_present(a(:, 3)) .or. .not. acc_is_present(b(1), 2_8 * n)) error stop 1
  if (is_separate .and. acc_is_present(b)) error stop 2
  if (.not. c_associated(acc_hostptr(acc_deviceptr(a)), c_loc(a))) error stop 3
  call acc_delete(b(1:n / 2))

  !$acc parallel loop present(a)
  do i = 1, n
    a(i, 2) = i
    a(i, 3) = -i
  end do
  call acc_copyout(a)
  if (is_separate .and. a(n, 2) /= 1) error stop 4
  call acc_update_self_async(a(1, 2), 8 * n, 2)
  if (.not. acc_async_test(2)) call acc_wait_all()
  if (a(n, 2) /= n .or. is_separate .and. a(1, 3) /= 1) error stop 5
  call acc_pcopyin(a)
  call acc_copyout_finalize(a)
  if (a(n, 3) /= -n .or. is_separate .and. acc_is_present(a)) error stop 6

  memory = acc_malloc(4_c_size_t * n)
  call acc_memcpy_to_device(memory, b, 4_c_size_t * n)
  call acc_memcpy_from_device(back, memory, 4_c_size_t * n)
  call acc_free(memory)
  if (any(back /= 2)) error stop 7
  call acc_set_device_num(0, acc_get_device_type())
  if (acc_get_device_num(acc_get_device_type()) /= 0 .or. .not. acc_on_device(acc_device_host)) error stop 8
end program
