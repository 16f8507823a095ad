subroutine step(a, seeds)
  real :: a(9), seeds(9)
  !$acc data create(a) &
#ifdef SEEDED
  !$acc&  copyin(seeds) &
#endif
  !$acc&

  !$acc update device(a)
  !$acc end data
end subroutine
