! beyond-gcc: it rejects the habits of clouds.F90
program main
  use tables
  use clouds
  implicit none
  type(cloud) :: sky
  real :: squares(8)
  integer :: i
  cube = reshape([(i, i=1, 8)], [2, 4])
  gain = 2
  !$acc update device(cube, gain)
  allocate (sky%water(8))
  !$acc data copyin(sky)
  call sky%put()
  !$acc parallel loop default(present)
  do i = 1, 8
    sky%water(i) = gain*flat(i)
  end do
  call sky%get(.true.)
  !$acc end data
  if (sum(sky%water) /= 72) error stop 1
  !$acc parallel num_gangs(1) copyout(squares)
  call square(8, flat, squares)
  !$acc end parallel
  if (sum(squares) /= 204) error stop 2
end program
