! FUNDAL's helper for MPI. With an argument, rank 1 aborts.
program mpih_test
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi
  use checks
  use fundal
  use fundal_mpih_object
  implicit none
  type(mpih_object) :: mpih
  real(real64) :: start, finish
  integer :: on_node

  call mpih%initialize(do_mpi_init=.true., do_device_init=.true., myrankstr_char_length=3)
  if (command_argument_count() > 0 .and. mpih%myrank == 1) call mpih%abort(7, 'as asked')
  call MPI_Comm_size(mpih%local_comm, on_node, mpih%error)
  call check(mpih%procs_number == 3 .and. on_node == 3 .and. ubound(mpih%req_send_recv, 1) == 5, 'the ranks')
  call check(mpih%myrankstr == '[mpi-00' // decimal(mpih%myrank) // ']', 'the tag')
  call check(mydev == mod(mpih%myrank, mpih%devs_number) .and. associated(mpih%mydev, mydev), 'the device')
  call check(mpih%hos_memory_avail > 0 .and. mpih%dev_memory_avail > 0, 'the memory')
  call check(index(mpih%description(), 'procs_number=3') > 0, 'the description')
  call mpih%barrier(tictoc=.true., timing=start)
  call mpih%barrier(tictoc=.true., timing=finish)
  call check(mpih%tictoc_timing() == finish - start .and. mpih%tictoc == 1, 'a timing between barriers')
  call mpih%tic()
  call check(mpih%toc() >= 0, 'a timing')
  if (mpih%myrank == 0) call mpih%print_message(' the helper passes')
  call mpih%finalize()
end program
