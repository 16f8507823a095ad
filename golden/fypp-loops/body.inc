  subroutine fill_${name}$(v, n)
    integer :: n, i
    ${type}$ :: v(n), t
    !$acc parallel loop copyout(v(1:n))
    do i = 1, n
      t = i
      v(i) = t
    end do
  end subroutine
