subroutine reset(old)
  use fields
  real :: old(:)
  rho = 2*rho
  if (allocated(rho)) then
    !$omp target exit data map(delete: rho) if(any(shape(rho) /= shape(old)))
  end if
  rho = old
  !$omp target enter data map(always, alloc: rho)
end subroutine
