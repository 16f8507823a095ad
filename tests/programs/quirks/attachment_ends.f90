! A pointer stays attached after the directive that attaches it.
program main
  implicit none
  type view
    real, pointer :: p(:)
  end type
  type(view) :: v
  real, target :: a(8)
  a = 0
  v%p => a
  !$acc enter data copyin(a, v)
  !$acc enter data attach(v%p)
  !$acc serial present(v)
  v%p(8) = 1
  !$acc end serial
  !$acc update self(a)
  !$acc exit data detach(v%p) copyout(v) delete(a)
  if (a(8) /= 1 .or. .not. associated(v%p, a)) stop 1
end program
