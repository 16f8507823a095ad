! The loops give the range of an assumed-size array that nothing holds.
! beyond-gcc: it rejects an assumed-size array in a region.
      subroutine twice(a, b, n)
      real a(2,*), b(*)
!$acc parallel loop copyin(b)
      do i = 1, n
        a(2,i) = 2 * b(i+1)
      end do
      end
      program main
      real a(2,4), b(5)
      a = 0
      b = 3
      call twice(a, b, 4)
      if (a(2,4) .ne. 6 .or. a(1,4) .ne. 0) stop 1
      end
