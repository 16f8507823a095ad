! Each level of an array of fields is created on the device after its `allocate`, so no copy brings its bounds.
! beyond-gcc: GCC 12 does not allocate a declared allocatable on the device
! one-way: OpenACC has no update that brings only the bounds of a member
module fields
  implicit none
  type scalar_field
    real, pointer :: sf(:) => null()
  end type
  type vector_field
    type(scalar_field), allocatable :: vf(:)
    real, allocatable :: weights(:)
  end type
  type(vector_field), allocatable :: declared(:)
  type(scalar_field), allocatable :: flat(:,:)
  !$acc declare create(declared, flat)
  type(vector_field), allocatable :: entered(:)
end module

program main
  use openacc
  use fields
  implicit none
  integer :: i, j, k
  real :: total
  allocate(declared(2), entered(2))
  !$acc enter data create(declared(1:2), entered(1:2))
  do i = 1, 2
    allocate(declared(i)%vf(3), entered(i)%vf(3), declared(i)%weights(0:2), entered(i)%weights(0:2))
    !$acc enter data create(declared(i)%vf(1:3), entered(i)%vf(1:3), declared(i)%weights, entered(i)%weights)
    do j = 1, 3
      allocate(entered(i)%vf(j)%sf(-1:4))
      !$acc enter data create(entered(i)%vf(j)%sf(-1:4))
      if (i == 1) cycle
      allocate(declared(i)%vf(j)%sf(-1:4))
      !$acc enter data create(declared(i)%vf(j)%sf(-1:4))
    end do
  end do
  do j = 1, 3
    declared(1)%vf(j)%sf => declared(2)%vf(j)%sf
    if (j == 2) then
      call acc_attach(declared(1)%vf(j)%sf)
    else
      !$acc enter data attach(declared(1)%vf(j)%sf)
    end if
  end do
  allocate(flat(2,1))
  allocate(flat(1,1)%sf(-1:4))
  !$acc enter data create(flat(1,1)%sf(-1:4))
  !$acc parallel loop default(present)
  do j = 1, 3
    flat(1,1)%sf(j - 2) = j
    declared(2)%weights(j - 1) = j
    entered(2)%weights(j - 1) = 2
  end do
  !$acc parallel loop collapse(2) default(present)
  do j = 1, 3
    do k = -1, 4
      declared(2)%vf(j)%sf(k) = k * declared(2)%weights(j - 1)
      entered(1)%vf(j)%sf(k) = declared(1)%vf(j)%sf(k) * entered(2)%weights(j - 1)
    end do
  end do
  total = 0
  do j = 1, 3
    !$acc update host(entered(1)%vf(j)%sf)
    total = total + sum(entered(1)%vf(j)%sf)
  end do
  !$acc update host(flat(1,1)%sf)
  if (total /= 108 .or. any(flat(1,1)%sf(-1:1) /= [1, 2, 3])) stop 1
  deallocate(declared)
  !$acc exit data delete(declared)
end program
