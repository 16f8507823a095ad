! OpenACC's runtime routines, written with OpenMP. accomp puts this file beside the sources that need it.
! In a build without OpenMP, the host is the only device.
module accomp_support
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: compiler_version
  !$ use omp_lib
  implicit none
  private

  public :: acc_get_num_devices, acc_get_device_type, acc_get_device_num, acc_set_device_num, acc_set_device_type
  public :: acc_init, acc_init_device, acc_shutdown, acc_shutdown_device, acc_on_device
  public :: acc_get_property, acc_get_property_string, acc_get_default_async, acc_set_default_async
  public :: acc_wait, acc_wait_async, acc_wait_device, acc_wait_device_async, acc_wait_any, acc_wait_any_device
  public :: acc_wait_all, acc_wait_all_async, acc_wait_all_device, acc_wait_all_device_async
  public :: acc_async_wait, acc_async_wait_all
  public :: acc_async_test, acc_async_test_device, acc_async_test_all, acc_async_test_all_device
  public :: acc_copyin, acc_copyin_async, acc_pcopyin, acc_present_or_copyin
  public :: acc_create, acc_create_async, acc_pcreate, acc_present_or_create
  public :: acc_copyout, acc_copyout_async, acc_copyout_finalize, acc_copyout_finalize_async
  public :: acc_delete, acc_delete_async, acc_delete_finalize, acc_delete_finalize_async
  public :: acc_update_device, acc_update_device_async, acc_update_self, acc_update_self_async
  public :: acc_is_present, acc_deviceptr, acc_hostptr, acc_malloc, acc_free, acc_map_data, acc_unmap_data
  public :: acc_memcpy_to_device, acc_memcpy_to_device_async, acc_memcpy_from_device, acc_memcpy_from_device_async
  public :: acc_memcpy_device, acc_memcpy_device_async, acc_memcpy_d2d, acc_memcpy_d2d_async
  public :: accomp_slot, accomp_create_zero, accomp_attach, accomp_detach
  public :: accomp_counted_copyin, accomp_counted_create, accomp_counted_copyout, accomp_counted_delete
  public :: accomp_counted_copyout_finalize, accomp_counted_delete_finalize
  public :: accomp_counted_copyin_async, accomp_counted_create_async, accomp_counted_copyout_async
  public :: accomp_counted_delete_async, accomp_counted_copyout_finalize_async, accomp_counted_delete_finalize_async

  integer, parameter, public :: openacc_version = 202211
  integer, parameter, public :: acc_device_kind = kind(0), acc_handle_kind = kind(0)
  integer, parameter, public :: acc_device_property_kind = kind(0), acc_device_property = kind(0)
  integer, parameter, public :: acc_device_current = -1, acc_device_none = 0, acc_device_default = 1
  integer, parameter, public :: acc_device_host = 2, acc_device_multicore = 3
  integer, parameter, public :: acc_device_not_host = 4, acc_device_nvidia = 5, acc_device_radeon = 6
  integer, parameter, public :: acc_property_memory = 1, acc_property_free_memory = 2
  integer, parameter, public :: acc_property_shared_memory_support = 3
  integer, parameter, public :: acc_property_name = 4, acc_property_vendor = 5, acc_property_driver = 6
  integer, parameter, public :: acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3

  ! A queued directive is a task that depends on its queue's token. Queues that share a token only lose some overlap.
  integer, public :: accomp_queue(0:63) = 0
  integer :: default_queue = acc_async_noval

  integer :: vendor = acc_device_none
  integer :: offload_device = 0 ! the one to go back to from the host

  ! OpenMP finds only the device's address for the host's, so the way back tries each distance between the two that
  ! `acc_deviceptr` or `acc_is_present` has seen. They are kept in a hash table, whose free places hold zero.
  integer(c_intptr_t), allocatable :: distances(:)
  integer :: distances_used = 0

  ! OpenACC counts the references of `enter data` apart from those of a region, and OpenMP does not. The counted
  ! routines list the references that they take, and drop no others.
  type reference
    integer(c_intptr_t) :: host
    integer(c_size_t) :: bytes
    integer :: device
    type(reference), pointer :: next
  end type
  type(reference), pointer :: references => null()

  ! GCC counts the maps that attach a component, and detaches it with the last. Other runtimes leave it attached.
  logical, parameter :: counts_attachments = index(compiler_version(), 'GCC') > 0
  ! Laid over the address in a component's descriptor, this attaches the component whatever its type.
  type address_word
    integer(c_int8_t), pointer :: first
  end type

  enum, bind(c)
    enumerator :: copyin, create, copyout, copyout_finalize, delete, delete_finalize, update_device, update_self
  end enum

  interface acc_pcopyin
    module procedure acc_copyin
  end interface
  interface acc_present_or_copyin
    module procedure acc_copyin
  end interface
  interface acc_pcreate
    module procedure acc_create
  end interface
  interface acc_present_or_create
    module procedure acc_create
  end interface
  interface acc_async_wait
    module procedure acc_wait
  end interface
  interface acc_async_wait_all
    module procedure acc_wait_all
  end interface

  interface
    type(c_ptr) function host_malloc(bytes) bind(c, name='malloc')
      import
      integer(c_size_t), value :: bytes
    end function
    subroutine host_free(memory) bind(c, name='free')
      import
      type(c_ptr), value :: memory
    end subroutine
  end interface

contains

  ! Devices. OpenMP's have no types, so they are all of the first vendor that the program asks about.

  integer function current_device()
    current_device = 0
    !$ current_device = omp_get_default_device()
  end function

  integer function device_count()
    device_count = 0
    !$ device_count = omp_get_num_devices()
  end function

  integer function host_device()
    host_device = 0
    !$ host_device = omp_get_initial_device()
  end function

  logical function is_offloading()
    integer :: number
    number = current_device()
    is_offloading = device_count() > number .and. number >= 0
  end function

  logical function means_host(dev_type)
    integer, intent(in) :: dev_type
    select case (dev_type)
    case (acc_device_current, acc_device_none)
      means_host = .not. is_offloading()
    case (acc_device_default)
      means_host = device_count() == 0
    case default
      means_host = dev_type == acc_device_host .or. dev_type == acc_device_multicore
    end select
  end function

  integer function settled_vendor(dev_type)
    integer, intent(in) :: dev_type
    if (vendor == acc_device_none) vendor = dev_type
    settled_vendor = vendor
  end function

  integer function acc_get_num_devices(dev_type)
    integer, intent(in) :: dev_type
    acc_get_num_devices = device_count()
    if (dev_type == acc_device_nvidia .or. dev_type == acc_device_radeon) then
      if (settled_vendor(dev_type) /= dev_type) acc_get_num_devices = 0
    end if
    if (means_host(dev_type)) acc_get_num_devices = 1
    if (dev_type == acc_device_none) acc_get_num_devices = 0
  end function

  integer function acc_get_device_type()
    acc_get_device_type = acc_device_host
    if (is_offloading()) acc_get_device_type = settled_vendor(acc_device_nvidia)
  end function

  integer function acc_get_device_num(dev_type)
    integer, intent(in) :: dev_type
    acc_get_device_num = offload_device
    if (is_offloading()) acc_get_device_num = current_device()
    if (means_host(dev_type)) acc_get_device_num = 0
  end function

  subroutine acc_set_device_num(dev_num, dev_type)
    integer, intent(in) :: dev_num, dev_type
    if (dev_type == acc_device_nvidia .or. dev_type == acc_device_radeon) vendor = dev_type
    if (is_offloading()) offload_device = current_device()
    if (means_host(dev_type)) then
      !$ call omp_set_default_device(host_device())
    else
      !$ call omp_set_default_device(max(dev_num, 0))
    end if
  end subroutine

  subroutine acc_set_device_type(dev_type)
    integer, intent(in) :: dev_type
    call acc_set_device_num(acc_get_device_num(dev_type), dev_type)
  end subroutine

  subroutine acc_init(dev_type)
    integer, intent(in) :: dev_type
    call acc_set_device_type(dev_type)
  end subroutine

  subroutine acc_init_device(dev_num, dev_type)
    integer, intent(in) :: dev_num, dev_type
    call acc_set_device_num(dev_num, dev_type)
  end subroutine

  subroutine acc_shutdown(dev_type)
    integer, intent(in) :: dev_type
    call acc_shutdown_device(-1, dev_type)
  end subroutine

  ! OpenMP cannot shut a device down, but the counted data can leave it. A negative number stands for all devices.
  subroutine acc_shutdown_device(dev_num, dev_type)
    integer, intent(in) :: dev_num, dev_type
    type(reference), pointer :: found
    integer(c_int8_t), pointer, contiguous :: run(:)
    integer :: before
    call acc_wait_all()
    if (means_host(dev_type)) return
    before = current_device()
    do
      found => unlisted(0_c_intptr_t, huge(0_c_intptr_t), dev_num)
      if (.not. associated(found)) exit
      !$ call omp_set_default_device(found%device)
      call c_f_pointer(transfer(found%host, c_null_ptr), run, [found%bytes])
      call move_run(delete, run, found%bytes)
      deallocate (found)
    end do
    !$ call omp_set_default_device(before)
  end subroutine

  ! Whether a device works on the host's memory shows in the address of a copy. OpenMP cannot ask for the other
  ! properties, and zero is OpenACC's answer for one that is not known.
  integer(c_size_t) function acc_get_property(dev_num, dev_type, property)
    integer, intent(in) :: dev_num, dev_type, property
    integer(c_int8_t), target :: probe(1)
    acc_get_property = 0
    if (property /= acc_property_shared_memory_support) return
    acc_get_property = 1
    if (means_host(dev_type)) return
    !$omp target data map(alloc: probe) device(dev_num)
    if (.not. c_associated(address_on(dev_num, c_loc(probe)), c_loc(probe))) acc_get_property = 0
    !$omp end target data
  end function

  subroutine acc_get_property_string(dev_num, dev_type, property, string)
    integer, intent(in) :: dev_num, dev_type, property
    character(*), intent(out) :: string
    string = ''
    if (property >= acc_property_name) string = 'unknown'
  end subroutine

  logical function acc_on_device(dev_type)
    integer, intent(in) :: dev_type
    !$omp declare target
    acc_on_device = dev_type == acc_device_host .or. dev_type == acc_device_multicore
    !$ acc_on_device = acc_on_device .eqv. omp_is_initial_device()
    if (dev_type == acc_device_current) acc_on_device = .true.
    if (dev_type == acc_device_none) acc_on_device = .false.
  end function

  ! Queues. The routines wait for all of the thread's tasks, and then do their work at once.

  pure integer function accomp_slot(queue)
    integer, intent(in) :: queue
    accomp_slot = modulo(merge(default_queue, queue, queue == acc_async_noval), size(accomp_queue))
  end function

  integer function acc_get_default_async()
    acc_get_default_async = default_queue
  end function

  subroutine acc_set_default_async(async_arg)
    integer, intent(in) :: async_arg
    if (async_arg /= acc_async_noval) default_queue = merge(acc_async_noval, async_arg, async_arg == acc_async_default)
  end subroutine

  subroutine acc_wait_all()
    !$omp taskwait
  end subroutine

  subroutine acc_wait(wait_arg)
    integer, intent(in) :: wait_arg
    call acc_wait_all()
  end subroutine

  subroutine acc_wait_async(wait_arg, async_arg)
    integer, intent(in) :: wait_arg, async_arg
    call acc_wait_all()
  end subroutine

  subroutine acc_wait_device(wait_arg, dev_num)
    integer, intent(in) :: wait_arg, dev_num
    call acc_wait_all()
  end subroutine

  subroutine acc_wait_device_async(wait_arg, async_arg, dev_num)
    integer, intent(in) :: wait_arg, async_arg, dev_num
    call acc_wait_all()
  end subroutine

  subroutine acc_wait_all_async(async_arg)
    integer, intent(in) :: async_arg
    call acc_wait_all()
  end subroutine

  subroutine acc_wait_all_device(dev_num)
    integer, intent(in) :: dev_num
    call acc_wait_all()
  end subroutine

  subroutine acc_wait_all_device_async(async_arg, dev_num)
    integer, intent(in) :: async_arg, dev_num
    call acc_wait_all()
  end subroutine

  logical function acc_async_test_all()
    call acc_wait_all()
    acc_async_test_all = .true.
  end function

  logical function acc_async_test(wait_arg)
    integer, intent(in) :: wait_arg
    acc_async_test = acc_async_test_all()
  end function

  logical function acc_async_test_device(wait_arg, dev_num)
    integer, intent(in) :: wait_arg, dev_num
    acc_async_test_device = acc_async_test_all()
  end function

  logical function acc_async_test_all_device(dev_num)
    integer, intent(in) :: dev_num
    acc_async_test_all_device = acc_async_test_all()
  end function

  integer function acc_wait_any(count, wait_arg)
    integer, intent(in) :: count, wait_arg(count)
    call acc_wait_all()
    acc_wait_any = findloc(wait_arg /= acc_async_sync, .true., dim=1)
    if (acc_wait_any == 0) acc_wait_any = -1
  end function

  integer function acc_wait_any_device(count, wait_arg, dev_num)
    integer, intent(in) :: count, wait_arg(count), dev_num
    acc_wait_any_device = acc_wait_any(count, wait_arg)
  end function

  ! Addresses and lengths.

  type(c_ptr) function address_of(data_arg)
    type(*), target :: data_arg(..)
    address_of = c_loc(data_arg)
  end function

  type(c_ptr) function shifted(address, bytes)
    type(c_ptr), intent(in) :: address
    integer(c_intptr_t), intent(in) :: bytes
    shifted = transfer(transfer(address, bytes) + bytes, address)
  end function

  ! Programs give lengths of either kind.
  integer(c_size_t) function as_size(bytes)
    class(*), intent(in) :: bytes
    select type (bytes)
    type is (integer(c_int32_t))
      as_size = bytes
    type is (integer(c_int64_t))
      as_size = bytes
    class default
      error stop 'accomp_support: a length must be an integer'
    end select
  end function

  integer(c_size_t) function length_of(data_arg, bytes)
    class(*) :: data_arg(..)
    class(*), intent(in), optional :: bytes
    if (present(bytes)) then
      length_of = as_size(bytes)
    else
      length_of = size(data_arg, kind=c_size_t) * (storage_size(data_arg, c_size_t) / 8)
    end if
  end function

  type(c_ptr) function address_on(number, host)
    integer, intent(in) :: number
    type(c_ptr), intent(in) :: host
    integer(c_int8_t), pointer, contiguous :: run(:)
    address_on = c_null_ptr
    if (.not. c_associated(host)) return
    !$ if (omp_target_is_present(host, number) == 0) return
    call c_f_pointer(host, run, [1])
    call look_up(run, number, address_on)
  end function

  subroutine look_up(run, number, device)
    integer(c_int8_t), target :: run(1)
    integer, intent(in) :: number
    type(c_ptr), intent(out) :: device
    !$omp target data use_device_addr(run) device(number)
    device = c_loc(run)
    !$omp end target data
  end subroutine

  type(c_ptr) function acc_deviceptr(data_arg)
    class(*), target :: data_arg(..)
    integer(c_intptr_t) :: distance
    acc_deviceptr = address_on(current_device(), address_of(data_arg))
    distance = transfer(acc_deviceptr, distance) - transfer(address_of(data_arg), distance)
    if (distance == 0 .or. .not. c_associated(acc_deviceptr)) return
    !$omp critical (accomp_distances)
    if (.not. allocated(distances)) allocate (distances(0))
    if (2 * distances_used >= size(distances)) call grow_distances()
    call put_distance(distance)
    !$omp end critical (accomp_distances)
  end function

  subroutine put_distance(distance)
    integer(c_intptr_t), intent(in) :: distance
    integer :: place
    place = int(modulo(distance, size(distances, kind=c_intptr_t))) + 1
    do while (distances(place) /= 0 .and. distances(place) /= distance)
      place = modulo(place, size(distances)) + 1
    end do
    if (distances(place) == 0) distances_used = distances_used + 1
    distances(place) = distance
  end subroutine

  subroutine grow_distances()
    integer(c_intptr_t), allocatable :: old(:)
    integer :: i
    call move_alloc(distances, old)
    allocate (distances(2 * size(old) + 61), source=0_c_intptr_t)
    distances_used = 0
    do i = 1, size(old)
      if (old(i) /= 0) call put_distance(old(i))
    end do
  end subroutine

  type(c_ptr) function acc_hostptr(data_dev)
    type(c_ptr), intent(in) :: data_dev
    integer :: i
    acc_hostptr = data_dev
    if (c_associated(address_on(current_device(), data_dev), data_dev)) return
    acc_hostptr = c_null_ptr
    !$omp critical (accomp_distances)
    if (.not. allocated(distances)) allocate (distances(0))
    do i = 1, size(distances)
      if (distances(i) == 0) cycle
      if (c_associated(address_on(current_device(), shifted(data_dev, -distances(i))), data_dev)) &
        acc_hostptr = shifted(data_dev, -distances(i))
    end do
    !$omp end critical (accomp_distances)
  end function

  logical function acc_is_present(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    type(c_ptr) :: first, last
    integer(c_intptr_t) :: span
    acc_is_present = .false.
    if (.not. present(data_arg)) return
    span = max(length_of(data_arg, bytes) - 1, 0_c_size_t)
    first = acc_deviceptr(data_arg)
    last = address_on(current_device(), shifted(address_of(data_arg), span))
    acc_is_present = c_associated(first) .and. c_associated(last, shifted(first, span))
  end function

  ! Device memory.

  type(c_ptr) function acc_malloc(bytes)
    class(*), intent(in) :: bytes
    !$ acc_malloc = omp_target_alloc(as_size(bytes), current_device())
    !$ return
    acc_malloc = host_malloc(as_size(bytes))
  end function

  subroutine acc_free(data_dev)
    type(c_ptr), intent(in) :: data_dev
    !$ call omp_target_free(data_dev, current_device())
    !$ return
    call host_free(data_dev)
  end subroutine

  subroutine acc_map_data(data_arg, data_dev, bytes)
    class(*), target :: data_arg(..)
    type(c_ptr), intent(in) :: data_dev
    class(*), intent(in) :: bytes
    !$ integer :: status
    !$ status = omp_target_associate_ptr(address_of(data_arg), data_dev, as_size(bytes), 0_c_size_t, current_device())
  end subroutine

  subroutine acc_unmap_data(data_arg)
    class(*), target :: data_arg(..)
    !$ integer :: status
    !$ status = omp_target_disassociate_ptr(address_of(data_arg), current_device())
  end subroutine

  subroutine copy(to, from, bytes, to_number, from_number)
    type(c_ptr), intent(in) :: to, from
    class(*), intent(in) :: bytes
    integer, intent(in) :: to_number, from_number
    integer(c_int8_t), pointer, contiguous :: to_run(:), from_run(:)
    if (as_size(bytes) == 0) return
    !$ if (omp_target_memcpy(to, from, as_size(bytes), 0_c_size_t, 0_c_size_t, to_number, from_number) == 0) return
    !$ error stop 'accomp_support: a copy of device memory failed'
    call c_f_pointer(to, to_run, [as_size(bytes)])
    call c_f_pointer(from, from_run, [as_size(bytes)])
    to_run = from_run
  end subroutine

  subroutine acc_memcpy_to_device(data_dev_dest, data_host_src, bytes)
    type(c_ptr), intent(in) :: data_dev_dest
    class(*), target :: data_host_src(..)
    class(*), intent(in) :: bytes
    call copy(data_dev_dest, address_of(data_host_src), bytes, current_device(), host_device())
  end subroutine

  subroutine acc_memcpy_to_device_async(data_dev_dest, data_host_src, bytes, async_arg)
    type(c_ptr), intent(in) :: data_dev_dest
    class(*), target :: data_host_src(..)
    class(*), intent(in) :: bytes
    integer, intent(in) :: async_arg
    call acc_wait(async_arg)
    call acc_memcpy_to_device(data_dev_dest, data_host_src, bytes)
  end subroutine

  subroutine acc_memcpy_from_device(data_host_dest, data_dev_src, bytes)
    class(*), target :: data_host_dest(..)
    type(c_ptr), intent(in) :: data_dev_src
    class(*), intent(in) :: bytes
    call copy(address_of(data_host_dest), data_dev_src, bytes, host_device(), current_device())
  end subroutine

  subroutine acc_memcpy_from_device_async(data_host_dest, data_dev_src, bytes, async_arg)
    class(*), target :: data_host_dest(..)
    type(c_ptr), intent(in) :: data_dev_src
    class(*), intent(in) :: bytes
    integer, intent(in) :: async_arg
    call acc_wait(async_arg)
    call acc_memcpy_from_device(data_host_dest, data_dev_src, bytes)
  end subroutine

  subroutine acc_memcpy_device(data_dev_dest, data_dev_src, bytes)
    type(c_ptr), intent(in) :: data_dev_dest, data_dev_src
    class(*), intent(in) :: bytes
    call copy(data_dev_dest, data_dev_src, bytes, current_device(), current_device())
  end subroutine

  subroutine acc_memcpy_device_async(data_dev_dest, data_dev_src, bytes, async_arg)
    type(c_ptr), intent(in) :: data_dev_dest, data_dev_src
    class(*), intent(in) :: bytes
    integer, intent(in) :: async_arg
    call acc_wait(async_arg)
    call acc_memcpy_device(data_dev_dest, data_dev_src, bytes)
  end subroutine

  subroutine acc_memcpy_d2d(data_arg_dest, data_arg_src, bytes, dev_num_dest, dev_num_src)
    class(*), target :: data_arg_dest(..), data_arg_src(..)
    integer, intent(in) :: dev_num_dest, dev_num_src
    class(*), intent(in) :: bytes
    call copy(address_on(dev_num_dest, address_of(data_arg_dest)), address_on(dev_num_src, address_of(data_arg_src)), &
              bytes, dev_num_dest, dev_num_src)
  end subroutine

  subroutine acc_memcpy_d2d_async(data_arg_dest, data_arg_src, bytes, dev_num_dest, dev_num_src, async_arg)
    class(*), target :: data_arg_dest(..), data_arg_src(..)
    integer, intent(in) :: dev_num_dest, dev_num_src
    class(*), intent(in) :: bytes
    integer, intent(in) :: async_arg
    call acc_wait(async_arg)
    call acc_memcpy_d2d(data_arg_dest, data_arg_src, bytes, dev_num_dest, dev_num_src)
  end subroutine

  ! Data. Each routine is a directive on a run of bytes, whose explicit shape leaves no descriptor on the device.
  ! Data that is not allocated arrives as an absent argument, and nothing happens to it.

  subroutine move_run(action, run, length)
    integer(c_int), intent(in) :: action
    integer(c_size_t), intent(in) :: length
    integer(c_int8_t) :: run(length)
    select case (action)
    case (copyin)
      !$omp target enter data map(to: run)
    case (create)
      !$omp target enter data map(alloc: run)
    case (copyout)
      !$omp target exit data map(from: run)
    case (copyout_finalize)
      !$omp target update from(run)
      !$omp target exit data map(delete: run)
    case (delete)
      !$omp target exit data map(release: run)
    case (delete_finalize)
      !$omp target exit data map(delete: run)
    case (update_device)
      !$omp target update to(run)
    case (update_self)
      !$omp target update from(run)
    end select
  end subroutine

  subroutine move(action, data_arg, bytes)
    integer(c_int), intent(in) :: action
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    integer(c_int8_t), pointer, contiguous :: run(:)
    integer(c_size_t) :: length
    if (.not. present(data_arg)) return
    length = length_of(data_arg, bytes)
    if (length <= 0) return
    if (.not. (present(bytes) .or. is_contiguous(data_arg))) then
      ! gfortran does not see that a part of one column is contiguous.
      if (size(data_arg, rank(data_arg)) > 1) error stop 'accomp_support: the data is not contiguous'
    end if
    call c_f_pointer(address_of(data_arg), run, [length])
    call move_run(action, run, length)
  end subroutine

  ! A call with two arguments has its queue in the place of the length.
  subroutine move_async(action, data_arg, bytes, async_arg)
    integer(c_int), intent(in) :: action
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call acc_wait_all()
    if (present(async_arg)) then
      call move(action, data_arg, bytes)
    else
      call move(action, data_arg)
    end if
  end subroutine

  ! Attachments that outlast a map. `part` is the section of the component that is on the device, if not all of it is.

  subroutine accomp_attach(parent, component, part)
    class(*), target, optional :: parent, component(..), part(..)
    if (counts_attachments) call count_attachment(create, parent, component, part)
  end subroutine

  subroutine accomp_detach(parent, component, part, finalize)
    class(*), target, optional :: parent, component(..), part(..)
    logical, optional :: finalize
    if (counts_attachments) call count_attachment(merge(delete_finalize, delete, present(finalize)), parent, component, part)
  end subroutine

  subroutine count_attachment(action, parent, component, part)
    integer(c_int), intent(in) :: action
    class(*), target, optional :: parent, component(..), part(..)
    integer(c_intptr_t), pointer, contiguous :: words(:)
    type(address_word), pointer :: word
    integer(c_intptr_t) :: first, distance
    integer :: i
    if (.not. (present(parent) .and. present(component))) return
    first = transfer(address_of(component), first)
    distance = distance_to_device(address_of(component))
    if (present(part)) distance = distance_to_device(address_of(part))
    call c_f_pointer(address_of(parent), words, [storage_size(parent, c_size_t) / storage_size(first)])
    do i = 1, size(words)
      if (words(i) /= first) cycle
      if (distance_to_device(c_loc(words(i))) == 0) cycle
      call c_f_pointer(c_loc(words(i)), word)
      if (distance == 0) then
        ! The data has left the device before its pointer is detached.
        call set_device_word(c_loc(words(i)), first)
      else if (action == create) then
        call attach_word(word, words(i))
        call set_device_word(c_loc(words(i)), first + distance)
      else
        do while (device_word(c_loc(words(i))) == first + distance)
          call detach_word(word, words(i))
          if (action == delete) exit
        end do
      end if
    end do
  end subroutine

  ! Zero for what has no copy of its own on the device.
  integer(c_intptr_t) function distance_to_device(host)
    type(c_ptr), intent(in) :: host
    distance_to_device = transfer(address_on(current_device(), host), 0_c_intptr_t)
    if (distance_to_device /= 0) distance_to_device = distance_to_device - transfer(host, 0_c_intptr_t)
  end function

  integer(c_intptr_t) function device_word(host)
    type(c_ptr), intent(in) :: host
    integer(c_intptr_t), target :: word
    call acc_memcpy_from_device(word, address_on(current_device(), host), storage_size(word) / 8)
    device_word = word
  end function

  subroutine set_device_word(host, word)
    type(c_ptr), intent(in) :: host
    integer(c_intptr_t), intent(in) :: word
    call acc_memcpy_to_device(address_on(current_device(), host), word, storage_size(word) / 8)
  end subroutine

  ! Each map also counts a reference to the parent and to the first byte, which the calls beside it make up for.
  subroutine attach_word(word, in_parent)
    type(address_word) :: word
    integer(c_intptr_t) :: in_parent
    !$omp target enter data map(alloc: word%first)
    call move(delete, word%first)
    call move(delete, in_parent)
  end subroutine

  subroutine detach_word(word, in_parent)
    type(address_word) :: word
    integer(c_intptr_t) :: in_parent
    call move(create, in_parent)
    call move(create, word%first)
    !$omp target exit data map(release: word%first)
  end subroutine

  ! Counted entries.

  subroutine enter_counted(action, data_arg, bytes)
    integer(c_int), intent(in) :: action
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    type(reference), pointer :: added
    if (.not. present(data_arg)) return
    if (length_of(data_arg, bytes) <= 0) return
    call move(action, data_arg, bytes)
    allocate (added)
    added = reference(transfer(address_of(data_arg), 0_c_intptr_t), length_of(data_arg, bytes), current_device(), null())
    !$omp critical (accomp_references)
    added%next => references
    references => added
    !$omp end critical (accomp_references)
  end subroutine

  ! Takes a reference off the list that overlaps a run of bytes on a device. A negative number stands for any device.
  function unlisted(first, last, number) result(found)
    integer(c_intptr_t), intent(in) :: first, last
    integer, intent(in) :: number
    type(reference), pointer :: found, before
    !$omp critical (accomp_references)
    before => null()
    found => references
    do while (associated(found))
      if ((number < 0 .or. found%device == number) .and. found%host <= last .and. first < found%host + found%bytes) exit
      before => found
      found => found%next
    end do
    if (associated(found) .and. associated(before)) before%next => found%next
    if (associated(found) .and. .not. associated(before)) references => found%next
    !$omp end critical (accomp_references)
  end function

  subroutine leave_counted(action, is_final, data_arg, bytes)
    integer(c_int), intent(in) :: action
    logical, intent(in) :: is_final
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    type(reference), pointer :: found
    integer(c_intptr_t) :: first
    if (.not. present(data_arg)) return
    if (length_of(data_arg, bytes) <= 0) return
    first = transfer(address_of(data_arg), first)
    do
      found => unlisted(first, first + length_of(data_arg, bytes) - 1, current_device())
      if (.not. associated(found)) return
      deallocate (found)
      call move(action, data_arg, bytes)
      if (.not. is_final) return
    end do
  end subroutine

  subroutine accomp_counted_copyin(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    call enter_counted(copyin, data_arg, bytes)
  end subroutine

  subroutine accomp_counted_create(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    call enter_counted(create, data_arg, bytes)
  end subroutine

  subroutine accomp_counted_copyout(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    call leave_counted(copyout, .false., data_arg, bytes)
  end subroutine

  subroutine accomp_counted_delete(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    call leave_counted(delete, .false., data_arg, bytes)
  end subroutine

  subroutine accomp_counted_copyout_finalize(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    call leave_counted(copyout, .true., data_arg, bytes)
  end subroutine

  subroutine accomp_counted_delete_finalize(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    call leave_counted(delete, .true., data_arg, bytes)
  end subroutine

  subroutine accomp_counted_copyin_async(data_arg, bytes, async_arg)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call acc_wait_all()
    if (present(async_arg)) call accomp_counted_copyin(data_arg, bytes)
    if (.not. present(async_arg)) call accomp_counted_copyin(data_arg)
  end subroutine

  subroutine accomp_counted_create_async(data_arg, bytes, async_arg)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call acc_wait_all()
    if (present(async_arg)) call accomp_counted_create(data_arg, bytes)
    if (.not. present(async_arg)) call accomp_counted_create(data_arg)
  end subroutine

  subroutine accomp_counted_copyout_async(data_arg, bytes, async_arg)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call acc_wait_all()
    if (present(async_arg)) call accomp_counted_copyout(data_arg, bytes)
    if (.not. present(async_arg)) call accomp_counted_copyout(data_arg)
  end subroutine

  subroutine accomp_counted_delete_async(data_arg, bytes, async_arg)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call acc_wait_all()
    if (present(async_arg)) call accomp_counted_delete(data_arg, bytes)
    if (.not. present(async_arg)) call accomp_counted_delete(data_arg)
  end subroutine

  subroutine accomp_counted_copyout_finalize_async(data_arg, bytes, async_arg)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call acc_wait_all()
    if (present(async_arg)) call accomp_counted_copyout_finalize(data_arg, bytes)
    if (.not. present(async_arg)) call accomp_counted_copyout_finalize(data_arg)
  end subroutine

  subroutine accomp_counted_delete_finalize_async(data_arg, bytes, async_arg)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call acc_wait_all()
    if (present(async_arg)) call accomp_counted_delete_finalize(data_arg, bytes)
    if (.not. present(async_arg)) call accomp_counted_delete_finalize(data_arg)
  end subroutine

  ! `create(zero: ...)`: only a new device copy is cleared.
  subroutine accomp_create_zero(data_arg)
    class(*), target :: data_arg(..)
    integer(c_int8_t), allocatable :: zeros(:)
    logical :: is_new
    is_new = .not. acc_is_present(data_arg)
    call move(create, data_arg)
    if (.not. is_new) return
    allocate (zeros(length_of(data_arg)), source=0_c_int8_t)
    call acc_memcpy_to_device(acc_deviceptr(data_arg), zeros, length_of(data_arg))
  end subroutine

  subroutine acc_copyin(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    call move(copyin, data_arg, bytes)
  end subroutine

  subroutine acc_copyin_async(data_arg, bytes, async_arg)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call move_async(copyin, data_arg, bytes, async_arg)
  end subroutine

  subroutine acc_create(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    call move(create, data_arg, bytes)
  end subroutine

  subroutine acc_create_async(data_arg, bytes, async_arg)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call move_async(create, data_arg, bytes, async_arg)
  end subroutine

  subroutine acc_copyout(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    call move(copyout, data_arg, bytes)
  end subroutine

  subroutine acc_copyout_async(data_arg, bytes, async_arg)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call move_async(copyout, data_arg, bytes, async_arg)
  end subroutine

  subroutine acc_copyout_finalize(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    call move(copyout_finalize, data_arg, bytes)
  end subroutine

  subroutine acc_copyout_finalize_async(data_arg, bytes, async_arg)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call move_async(copyout_finalize, data_arg, bytes, async_arg)
  end subroutine

  subroutine acc_delete(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    call move(delete, data_arg, bytes)
  end subroutine

  subroutine acc_delete_async(data_arg, bytes, async_arg)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call move_async(delete, data_arg, bytes, async_arg)
  end subroutine

  subroutine acc_delete_finalize(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    call move(delete_finalize, data_arg, bytes)
  end subroutine

  subroutine acc_delete_finalize_async(data_arg, bytes, async_arg)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call move_async(delete_finalize, data_arg, bytes, async_arg)
  end subroutine

  subroutine acc_update_device(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    call move(update_device, data_arg, bytes)
  end subroutine

  subroutine acc_update_device_async(data_arg, bytes, async_arg)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call move_async(update_device, data_arg, bytes, async_arg)
  end subroutine

  subroutine acc_update_self(data_arg, bytes)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes
    call move(update_self, data_arg, bytes)
  end subroutine

  subroutine acc_update_self_async(data_arg, bytes, async_arg)
    class(*), target, optional :: data_arg(..)
    class(*), intent(in), optional :: bytes, async_arg
    call move_async(update_self, data_arg, bytes, async_arg)
  end subroutine

end module
