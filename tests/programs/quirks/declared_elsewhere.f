      module declared_elsewhere_state
      integer steps
!$acc declare create(steps)
      end module
