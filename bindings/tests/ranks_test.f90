!> The communicator of the gl routines, on three ranks.
program ranks_test
  use, intrinsic :: iso_c_binding, only: c_loc, c_null_ptr
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi_f08
  use checks
  use devmath
  use device_math
  implicit none
  real(real64), pointer :: x(:)
  real(real64), target :: host(1)
  real(real64) :: total, h(1)
  type(MPI_Comm) :: part
  type(devmath_script) :: script
  type(devmath_number) :: sums(2)
  integer :: rank, ierr

  call devmath_alloc(x, [1], value=1.0_real64)
  call check_same(devmath_glsum(x), 1.0_real64, 'before MPI has started')
  call devmath_set_comm(MPI_COMM_WORLD, ierr)
  call check(ierr == DEVMATH_ERROR_UNAVAILABLE, 'set_comm before MPI has started')

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call devmath_cfill(x, 10.0_real64**rank)
  call check_same(devmath_glsum(x), 111.0_real64, 'the world is the default')
  call check_same(device_glsum(merge(c_null_ptr, c_loc(x), rank == 1), merge(0, 1, rank == 1)), 101.0_real64, 'an empty rank')
  call devmath_script_create(script, 'f64 *x', 'sum(x)')
  call devmath_script_run(script, [devmath_arg(x)], sums(1:1))
  call devmath_script_run_global(script, [devmath_arg(x)], sums(2:2))
  call check_same([sums(1)%re, sums(2)%re], [10.0_real64**rank, 111.0_real64], 'a local and a global script')
  h = -1
  if (rank == 1) call device_glsc3_many(h, c_null_ptr, c_null_ptr, c_null_ptr, 1, 0)
  if (rank /= 1) call devmath_glsc3_many(h, x, as_matrix(x), x)
  call check_same(h, [1000001.0_real64], 'an empty rank in glsc3_many')
  host = 0
  if (rank == 2) total = devmath_glsum(host, ierr=ierr)
  if (rank /= 2) total = devmath_glsum(x, ierr=ierr)
  call check(ierr == merge(DEVMATH_ERROR_NOT_REGISTERED, DEVMATH_ERROR_OTHER_RANK, rank == 2), 'a refused rank')
  call test_start()
  call test_sections()
  call test_stored_sum()

  call MPI_Comm_split(MPI_COMM_WORLD, merge(MPI_UNDEFINED, 0, rank == 0), 0, part)
  call devmath_set_comm(part)
  if (rank /= 0) call MPI_Comm_free(part)
  call devmath_finalize()
  call devmath_init()
  call check_same(devmath_glsum(x), merge(1.0_real64, 110.0_real64, rank == 0), 'a communicator outlasts finalize')
  call devmath_set_comm(MPI_COMM_WORLD%MPI_VAL)
  call check_same(devmath_glmax(x), 100.0_real64, 'an integer communicator')

  call MPI_Finalize()
  call check_same(devmath_glsum(x), 10.0_real64**rank, 'after MPI has ended')
  if (rank == 0) print '(a)', 'the communicators pass'

contains

  subroutine test_start()
    type(devmath_pending) :: local, global
    integer :: token

    ! Rank 1 starts only once rank 0 has, so a start that waited for the others would never return.
    token = 0
    if (rank == 1) call MPI_Recv(token, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call devmath_script_start_global(script, [devmath_arg(x)], global)
    if (rank == 0) call MPI_Send(token, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
    call devmath_script_start(script, [devmath_arg(x)], local)
    sums%re = -1
    call devmath_wait(local, sums(1:1))
    call devmath_wait(global, sums(2:2))
    call check_same(sums%re, [10.0_real64**rank, 111.0_real64], 'a local and a global start')

    call devmath_script_start_global(script, [merge(devmath_arg(host), devmath_arg(x), rank == 2)], global)
    call devmath_wait(global, sums(1:1), ierr)
    call check(ierr == merge(DEVMATH_ERROR_NOT_REGISTERED, DEVMATH_ERROR_OTHER_RANK, rank == 2), 'a refused start')
  end subroutine

  !> Each rank has as many columns as its number, so one has none.
  subroutine test_sections()
    real(real64), pointer, contiguous :: u(:, :), p(:)
    real(real64) :: found(4)
    type(devmath_script) :: profile
    integer :: i

    call devmath_alloc(u, [4, 3])
    call devmath_alloc(p, [4], value=-1.0_real64)
    call devmath_upload(u, reshape([(i*100.0_real64**rank, i=1, 12)], [4, 3]))
    call devmath_script_create(profile, 'f64 *p, const f64 *u', 'p = sum(u, dim=2)')
    call devmath_script_run_global(profile, [devmath_arg(p(2:3)), devmath_arg(u(2:3, :rank))])
    call devmath_script_run_global(profile, [devmath_arg(p(:merge(4, 2, rank == 1))), devmath_arg(u(2:3, :))], ierr=ierr)
    call check(ierr == merge(DEVMATH_ERROR_LENGTH_MISMATCH, DEVMATH_ERROR_OTHER_RANK, rank == 1), 'a refused sum along an axis')
    call devmath_download(found, p)
    call check_same(found, real([-1, 80200, 100300, -1], real64), 'a sum along an axis')
    total = devmath_glsc2(u(2:3, :), u(2:merge(4, 3, rank == 0), :), ierr=ierr)
    call check(ierr == merge(DEVMATH_ERROR_LENGTH_MISMATCH, DEVMATH_ERROR_OTHER_RANK, rank == 0), 'refused shapes')
    call check_same(devmath_glsum(u(1, :rank)), 60100.0_real64, 'a sum of sections')
    call devmath_release(profile)
    call devmath_free(u)
    call devmath_free(p)
  end subroutine

  !> The run has no results, and is collective all the same.
  subroutine test_stored_sum()
    real(real64), pointer :: s(:)
    type(devmath_script) :: store
    type(devmath_pending) :: pending

    call devmath_alloc(s, [1])
    call devmath_script_create(store, 'const f64 *x, f64 &s', 's = sum(x)')
    call devmath_script_start_global(store, [devmath_arg(x), devmath_arg(s)], pending)
    call devmath_wait(pending, ierr=ierr)
    call check(ierr == DEVMATH_ERROR_INVALID_ARGUMENT, 'a global start cannot store')
    call devmath_script_run_global(store, [devmath_arg(x), devmath_arg(s)])
    call devmath_download(host, s)
    call check_same(host, [111.0_real64], 'a global sum in a device scalar')
    call devmath_release(store)
    call devmath_free(s)
  end subroutine

  function as_matrix(vector) result(matrix)
    real(real64), pointer, intent(in) :: vector(:)
    real(real64), pointer :: matrix(:, :)

    matrix(1:size(vector), 1:1) => vector
  end function
end program
