! The clause and the code know the data by different names, and all is well.
program aliases
  type box
    real, pointer :: m(:)
  end type
  real :: u(100), w(100), v(100), over(100), b(100)
  real, target :: t(100)
  real, allocatable :: c(:)
  type(box) :: x
  equivalence (u, w)
  pointer (address, over)
  u = 1
  v = 1
  t = 1
  x%m => t
  address = loc(v)
  !$acc data copyin(u) copyout(b)
  !$acc parallel loop present(w)
  do i = 1, 100
    b(i) = w(i)
  end do
  !$acc end data
  !$acc data copyin(t) copy(b)
  !$acc parallel loop present(x%m)
  do i = 1, 100
    b(i) = b(i) + x%m(i)
  end do
  !$acc end data
  !$acc data copyin(v) copy(b)
  !$acc parallel loop present(over)
  do i = 1, 100
    b(i) = b(i) + over(i)
  end do
  ! None of these reads a value.
  allocate (c, mold=b)
  print *, size(b), kind(b(1)), epsilon(b), storage_size(b)
  inquire (iolength=i) b
  deallocate (c)
  allocate (c, source=b) ! stale-read
  !$acc end data
end
