! Transformations, metadirectives, `linear` and conditions leave the results and the parallel loops as they are.
! parallel-loops: 4
program main
  implicit none
  integer :: a(8, 8), b(64), i, j, n
  integer, target :: flag
  logical :: on_device
  n = 64
  on_device = .true.
  !$omp target teams distribute parallel do map(from: a)
  !$omp tile sizes(4, 4)
  do i = 1, 8
    do j = 1, 8
      a(j, i) = i + j
    end do
  end do
  !$omp end tile
  !$omp metadirective when(user={condition(on_device)}: target teams distribute parallel do map(a)) &
  !$omp& otherwise(parallel do)
  do i = 1, 8
    !$omp unroll partial(2)
    do j = 1, 8
      a(j, i) = 2*a(j, i)
    end do
  end do
  !$omp target parallel do if(parallel: n > 8) map(from: b)
  do i = 1, n
    b(i) = 0
  end do
  !$omp target teams distribute simd num_teams(1) safelen(4) linear(i)
  do i = 5, 64
    b(i) = b(i - 4) + 1
  end do
  !$omp target
  !$omp begin metadirective when(device={kind(nohost)}: teams loop) otherwise(parallel do)
  do i = 1, 64
    b(i) = b(i) + 1
  end do
  !$omp end metadirective
  !$omp end target
  !$omp target
  flag = b(64)
  !$omp end target
  if (a(8, 8) /= 32 .or. flag /= 16) error stop 1
end program
