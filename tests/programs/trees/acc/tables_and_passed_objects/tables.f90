! OpenMP cannot declare these two names of one table, and the main program is in another file.
module tables
  implicit none
  real :: cube(2, 0:3), flat(8), gain
  equivalence (cube(1, 0), flat(1))
  !$acc declare create(cube, flat, gain)
end module
