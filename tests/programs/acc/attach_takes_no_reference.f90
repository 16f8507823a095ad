! `attach` holds neither the target nor the structure, and `detach` drops nothing.
program main
  implicit none
  type view
    integer :: n
    real, pointer :: p(:)
  end type
  type(view) :: v
  real, target :: a(8)
  integer :: i, round
  do round = 1, 2
    a = 0
    v%n = round
    v%p => a
    !$acc enter data copyin(a, v)
    !$acc enter data attach(v%p)
    !$acc parallel loop present(v)
    do i = 1, 8
      v%p(i) = i*v%n
    end do
    !$acc exit data copyout(a)
    if (a(8) /= 8*round) error stop 1
    !$acc exit data detach(v%p)
    !$acc exit data delete(v)
  end do
end program
