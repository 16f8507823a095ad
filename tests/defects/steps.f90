! A line with a defect names its code in a comment. No other line may get a finding.
subroutine time_loop(n)
  use solver
  implicit none
  integer :: n, i, step
  real :: state(n), spare(n), total
  !$acc data create(state)
  call clear(state, n)
  !$acc parallel loop
  do i = 1, n
    state(i) = state(i) + 1
  end do
  call smooth(state)
  do step = 1, 10
    call advance(state, n)
  end do
  print *, sum(state) ! stale-read
  call advance_and_fetch(state, n)
  print *, sum(state)
  call set_border(state, n)
  do i = 3, n
    total = total + state(i)
  end do
  call advance(spare, n)
  print *, sum(spare)
  !$acc end data
end subroutine

subroutine halo(outgoing, incoming, n, peer, world)
  implicit none
  integer :: n, i, peer, world, request, status(8), error
  real :: outgoing(n), incoming(n)
  !$acc data copy(outgoing, incoming)
  !$acc parallel loop
  do i = 1, n
    outgoing(i) = i
  end do
  call mpi_isend(outgoing, n, 0, peer, 0, world, request, error) ! stale-read
  call mpi_recv(incoming, n, 0, peer, 0, world, status, error)
  !$acc parallel loop
  do i = 1, n
    outgoing(i) = incoming(i) ! stale-read
  end do
  !$acc host_data use_device(outgoing)
  call mpi_isend(outgoing, n, 0, peer, 0, world, request, error)
  !$acc end host_data
  !$acc update self(outgoing) async
  call mpi_isend(outgoing, n, 0, peer, 0, world, request, error) ! missing-wait
  !$acc wait
  !$acc end data
end subroutine
