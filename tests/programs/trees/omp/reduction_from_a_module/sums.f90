module sums
  implicit none
  type pair
    real :: a = 0, b = 0
  end type
  !$omp declare reduction(+ : pair : omp_out = pair(omp_out%a + omp_in%a, omp_out%b + omp_in%b))
end module
