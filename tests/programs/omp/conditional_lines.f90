! `!$` lines stay compiled, but for those that serve the host's threads.
! not-kept: OpenACC would skip its conditional lines
program main
  !$ use omp_lib
  implicit none
  integer :: a(8), i, step, me, &
  !$ & extra, &
    last
  real(8) :: began
  step = 1
  me = 0
  !$ extra = 1
  !$ step = step + &
  !$   extra
  !$ if (omp_in_parallel()) then
  !$   error stop 3
  !$ end if
  !$ me = omp_get_thread_num()
  began = omp_get_wtime()
  !$omp target teams distribute parallel do map(from: a)
  do i = 1, 8
    a(i) = step*i
    !$ a(i) = a(i) + 1
  end do
  last = a(8) + me
  if (last /= 17) error stop 1
end program
