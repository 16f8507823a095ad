! A declared module structure that holds an allocatable array of pointer fields must compile and be usable in a kernel.
! beyond-gcc: GCC 12 does not attach to a declared structure
! one-way: OpenACC has no update that brings only the bounds of a member
module state
  implicit none
  type plane
    real, pointer :: p(:) => null()
  end type
  type bundle
    type(plane), allocatable :: f(:)
  end type
  type(bundle) :: q
  !$acc declare create(q)
contains
  subroutine fill(n)
    integer :: n, i, k
    !$acc parallel loop collapse(2) default(present)
    do k = 1, 2
      do i = 1, n
        q%f(k)%p(i) = i*k
      end do
    end do
  end subroutine
end module
program main
  use state
  implicit none
  integer :: k
  allocate(q%f(2))
  !$acc enter data create(q%f)
  do k = 1, 2
    allocate(q%f(k)%p(4))
    !$acc enter data create(q%f(k)%p)
  end do
  call fill(4)
  do k = 1, 2
    !$acc update host(q%f(k)%p)
    if (sum(q%f(k)%p) /= 10*k) stop 1
  end do
end program
