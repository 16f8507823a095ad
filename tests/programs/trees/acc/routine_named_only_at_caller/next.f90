integer function next(state)
  integer :: state
  state = state + 1
  next = state
end function
