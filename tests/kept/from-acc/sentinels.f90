subroutine step(a, b, n)
  use openacc
  implicit none
  integer :: n, i, j
  real :: a(n, n), b(n, n)
!$ integer :: i1, i2 ! accomp: from acc
  !@acc print *, acc_get_num_devices(acc_device_not_host)
  !$    print *, acc_get_num_devices(acc_device_not_host) ! accomp: from acc
  !$acc data copy(a) &
  ! b is only read
  !$acc& copyin(b)
  !$acc kernels
!$ if (.false.) then ! accomp: from acc
  a = a + b ! the update
!$ end if ! accomp: from acc
  !$omp target data map(tofrom: a) & ! accomp: from acc
  !$omp& map(to: b) ! accomp: from acc
  !$omp target teams distribute parallel do collapse(2) ! accomp: from acc
!$ do i2 = 1, ubound(a,2) ! accomp: from acc
!$  do i1 = 1, ubound(a,1) ! accomp: from acc
!$    a(i1,i2) = a(i1,i2) + b(i1,i2) ! accomp: from acc
!$  end do ! accomp: from acc
!$ end do ! accomp: from acc
  !$acc end kernels
  !$omp end target teams distribute parallel do ! accomp: from acc
! accomp: was `  !$omp parallel do`
  !$acc parallel loop
  !$omp target teams distribute parallel do ! accomp: from acc
  do j = 1, n
    a(1, j) = 0
  end do
  !$acc parallel loop
!$ if (.false.) then ! accomp: from acc
  do concurrent (j = 1:n, i = 1:n)
    a(i, j) = 2 * a(i, j)
  end do
!$ end if ! accomp: from acc
  !$omp target teams distribute parallel do collapse(2) ! accomp: from acc
!$ do j = 1, n ! accomp: from acc
!$ do i = 1, n ! accomp: from acc
!$  a(i, j) = 2 * a(i, j) ! accomp: from acc
!$ end do ! accomp: from acc
!$ end do ! accomp: from acc
  !$acc end data
  !$omp end target data ! accomp: from acc
end subroutine
