! The procedures that `steps.f90` calls. No line may get a finding.
module solver
  implicit none
  interface smooth
    module procedure smooth_vector, smooth_grid
  end interface
contains
  subroutine advance(field, n)
    integer, intent(in) :: n
    real, intent(inout) :: field(n)
    call sweep(n, values=field)
  end subroutine

  subroutine sweep(n, values)
    integer :: n, i
    real :: values(n)
    !$acc parallel loop copy(values)
    do i = 1, n
      values(i) = values(i) + 1
    end do
  end subroutine

  subroutine advance_and_fetch(field, n)
    integer :: n
    real :: field(n)
    call sweep(n, field)
    !$acc update self(field)
  end subroutine

  subroutine set_border(field, n)
    integer :: n, i
    real :: field(n)
    !$acc parallel loop present(field)
    do i = 1, 2
      field(i) = 0
    end do
  end subroutine

  subroutine clear(field, n)
    integer :: n, i
    real, intent(out) :: field(n)
    !$acc parallel loop present(field)
    do i = 1, n
      field(i) = 0
    end do
  end subroutine

  subroutine smooth_vector(vector)
    real, intent(in) :: vector(:)
    !$acc update self(vector)
  end subroutine

  subroutine smooth_grid(weights, grid)
    real, intent(in) :: weights(:), grid(:, :)
    !$acc update self(weights, grid)
  end subroutine
end module
