program declared_elsewhere
  use declared_elsewhere_state
  implicit none
  steps = 4
  !$acc update device(steps)
  
  !$acc serial
  steps = steps + 1
  !$acc end serial
  !$acc update self(steps)
  if (steps /= 5) stop 1
end program
