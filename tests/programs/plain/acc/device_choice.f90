! The calls for these directives must not need a library, or the variables that only OpenACC sees.
subroutine fill(a)
  real :: a(8)
  integer :: i
  !$acc parallel loop deviceptr(a)
  do i = 1, 8
    a(i) = i
  end do
end subroutine

program main
  !@acc use openacc
  implicit none
  !@acc integer :: the_number_of_the_card_that_this_rank_takes
  real :: a(8)
  !@acc the_number_of_the_card_that_this_rank_takes = 0
  !$acc set device_num(the_number_of_the_card_that_this_rank_takes + the_number_of_the_card_that_this_rank_takes) &
  !$acc   if(the_number_of_the_card_that_this_rank_takes >= 0)
  !$acc set device_type(host) default_async(2)
  !$acc enter data create(zero: a)
  !$acc host_data use_device(a)
  call fill(a)
  !$acc end host_data
  !$acc update self(a) async(1)
  !$acc wait
  print *, sum(a)
end program
