subroutine step(a, seeds)
  real :: a(9), seeds(9)
  !$omp target data map(alloc: a) &
#ifdef SEEDED
  !$omp&  map(to: seeds) &
#endif
  !$omp&

  !$omp target update to(a)
  !$omp end target data
end subroutine
