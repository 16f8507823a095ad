! A call that is too long for one line needs the sentinel on each.
      program main
      integer ncard
      ncard = 0
!$acc set device_num(ncard + ncard + ncard + ncard + ncard + ncard)
      print *, ncard
      end
