!> Exchanges on one rank, or with USE_MPI on up to four.
program exchanges_test
  use, intrinsic :: iso_c_binding, only: c_int64_t
  use, intrinsic :: iso_fortran_env, only: int32, int64, real64
#ifdef USE_MPI
  use mpi_f08
#endif
  use checks
  use devmath
  implicit none
  type(devmath_plan) :: plan
  type(devmath_exchange) :: exchange
  interface
    integer(c_int64_t) function allocations() bind(c)
      import
    end function
  end interface
  integer(int32) :: place(2) = [0_int32, 1_int32]
  integer :: rank, ranks, rows, columns, ierr

#ifdef USE_MPI
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, place(1))
  call MPI_Comm_size(MPI_COMM_WORLD, place(2))
#endif
  rank = place(1)
  ranks = place(2)
  columns = merge(2, 1, ranks == 4)
  rows = ranks/columns
  call test_gather_scatter()
  call test_halo()
  call test_pencils()
#ifdef USE_MPI
  call devmath_set_comm(MPI_COMM_SELF)
  call devmath_exchange_begin(exchange, plan, [devmath_operand ::], ierr=ierr)
  call check(ierr == DEVMATH_ERROR_INVALID_ARGUMENT .and. index(devmath_error_message(), 'set_comm') > 0, 'a stale plan')
  call MPI_Finalize()
#endif
  call devmath_release(plan)
  if (rank == 0) print '(a)', 'the exchanges pass'

contains

  subroutine test_gather_scatter()
    real(real64), pointer, contiguous :: w(:)
    real(real64) :: found(4)
    logical :: is_shared(4)

    call devmath_gather_scatter_create(plan, [7, 7, 100 + rank, -1])
    call devmath_gather_scatter_is_shared(plan, is_shared)
    call check(all(is_shared .eqv. [ranks > 1, ranks > 1, .false., .false.]), 'the shared elements')
    call devmath_alloc(w, [4], value=1.0_real64 + rank)
    call devmath_exchange_begin(exchange, plan, [devmath_arg(w)])
    call devmath_exchange_end(exchange)
    call devmath_download(found, w)
    call check_same(found, real([spread(ranks*(ranks + 1), 1, 2), 1 + rank, 1 + rank], real64), 'a sum')
    call devmath_release(plan)

    call devmath_gather_scatter_create(plan, [-1_int64, -1_int64, 2_int64**40, -1_int64], keys=spread(int(rank, int64), 1, 4))
    call devmath_exchange_begin(exchange, plan, [devmath_arg(w)], combine=DEVMATH_COMBINE_MAX)
    call devmath_exchange_end(exchange)
    call devmath_download(found, w)
    call check_same(found(3), real(ranks, real64), 'a maximum')

    ! The last rank gives an array of the host's.
    if (rank == ranks - 1) call devmath_exchange_begin(exchange, plan, [devmath_arg(found)])
    if (rank /= ranks - 1) call devmath_exchange_begin(exchange, plan, [devmath_arg(w)])
    call devmath_exchange_end(exchange, ierr)
    call check(ierr == merge(DEVMATH_ERROR_NOT_REGISTERED, DEVMATH_ERROR_OTHER_RANK, rank == ranks - 1), 'a refused field')
    call devmath_release(plan)
    call devmath_gather_scatter_create(plan, [1], keys=spread(0, 1, merge(2, 1, rank == 0)), ierr=ierr)
    call check(ierr == merge(DEVMATH_ERROR_LENGTH_MISMATCH, DEVMATH_ERROR_OTHER_RANK, rank == 0), 'a refused plan')
    call devmath_free(w)
  end subroutine

  subroutine test_halo()
    type(devmath_decomposition) :: parts
    real(real64), pointer, contiguous :: u(:, :)
    real(real64), allocatable :: expected(:, :), host(:, :)
    integer :: lower(2), upper(2), i, j

    parts = devmath_decomposition([7, 5], [rows, columns])
    if (ranks == 4) parts%lengths = [6, 1, 2, 3]
    call devmath_decomposition_part(parts, rank, lower, upper)
    allocate (expected(lower(1) - 2:upper(1) + 2, lower(2) - 1:upper(2) + 1), source=-1.0_real64)
    do concurrent (i=lower(1) - 2:upper(1) + 2, j=max(lower(2) - 1, 1):min(upper(2) + 1, 5))
      expected(i, j) = modulo(i - 1, 7) + 10*j
    end do
    allocate (host, mold=expected)
    host = -1
    host(lower(1):upper(1), lower(2):upper(2)) = expected(lower(1):upper(1), lower(2):upper(2))
    call devmath_alloc(u, shape(host))
    call devmath_upload(u, host)
    call devmath_halo_create(plan, parts, [2, 1], periodic=[.true., .false.], corners=.true.)
    call devmath_exchange_begin(exchange, plan, [devmath_arg(u)])
    call devmath_exchange_end(exchange)
    call devmath_download(host, u)
    call check(all(host == expected), 'a halo')
    call devmath_release(plan)
    call devmath_halo_create(plan, parts, [1], ierr=ierr)
    call check(ierr == DEVMATH_ERROR_LENGTH_MISMATCH, 'too few widths')
    call devmath_free(u)
  end subroutine

  subroutine test_pencils()
    type(devmath_decomposition) :: along_x, along_y
    complex(real64), pointer, contiguous :: x(:, :, :), y(:, :, :)
    complex(real64) :: whole(5, 3, 7)
    complex(real64), allocatable :: host(:, :, :)
    integer :: lower(3), upper(3), k
    integer(int64) :: before
    type(devmath_operand) :: kept(2)

    whole = reshape([(cmplx(k, -k, real64), k=1, size(whole))], shape(whole))
    along_x = devmath_decomposition(shape(whole), [1, rows, columns])
    along_y = devmath_decomposition(shape(whole), [rows, 1, columns])
    call devmath_decomposition_part(along_x, rank, lower, upper)
    call devmath_alloc(x, upper - lower + 1)
    call devmath_upload(x, whole(:, lower(2):upper(2), lower(3):upper(3)))
    call devmath_decomposition_part(along_y, rank, lower, upper)
    call devmath_alloc(y, upper - lower + 1)
    call devmath_pencils_create(plan, along_y, along_x)
    call devmath_exchange_begin(exchange, plan, [devmath_arg(y)], sources=[devmath_arg(x)])
    call devmath_exchange_end(exchange)
    allocate (host(size(y, 1), size(y, 2), size(y, 3)))
    call devmath_download(host, y)
    call check(all(host == whole(lower(1):upper(1), :, lower(3):upper(3))), 'a transpose')
    ! MPI and the drivers allocate as they please.
    if (devmath_is_host_memory() .and. ranks == 1) then
      ! flang takes the heap for an array constructor.
      kept = [devmath_arg(y), devmath_arg(x)]
      before = allocations()
      call devmath_exchange_begin(exchange, plan, kept(1:1), sources=kept(2:2))
      call devmath_exchange_end(exchange)
      call check(before > 0 .and. allocations() == before, 'a repeated exchange allocates nothing')
    end if
    call devmath_exchange_begin(exchange, plan, [devmath_arg(y)])
    call devmath_exchange_end(exchange, ierr)
    call check(ierr == DEVMATH_ERROR_INVALID_ARGUMENT, 'no sources')
    call devmath_free(x)
    call devmath_free(y)
  end subroutine
end program
