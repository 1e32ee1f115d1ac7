! The tutorial's solver: heat spreads on a periodic square, whose rows are divided among the ranks.
program diffusion
  use, intrinsic :: iso_fortran_env, only: real64
  use devmath
  use mpi_f08
  implicit none
  integer, parameter :: n = 64
  real(real64), pointer, contiguous :: u(:, :), next(:, :)
  type(devmath_decomposition) :: parts
  type(devmath_plan) :: halo
  type(devmath_exchange) :: exchange
  type(devmath_script) :: bump, average, measure
  type(devmath_number) :: results(2)
  integer :: rank, ranks, lower(2), upper(2), m, step

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call devmath_set_sums(DEVMATH_SUMS_EXACT)

  parts = devmath_decomposition([n, n], ranks=[1, ranks])
  call devmath_decomposition_part(parts, rank, lower, upper)
  m = upper(2) - lower(2) + 1
  call devmath_halo_create(halo, parts, [1, 1], periodic=[.true., .true.])
  call devmath_alloc(u, [n + 1, m + 1], lbounds=[0, 0])
  call devmath_alloc(next, [n, m])

  call devmath_script_create(bump, 'f64 *u, f64 first', &
                             'u = exp(((f64(index(dim=1)) - 32)**2 + (f64(index(dim=2)) + first - 32)**2)/(-50))')
  call devmath_script_create(average, 'f64 *next, const f64 *centre, const f64 *west, const f64 *east, ' // &
                             'const f64 *south, const f64 *north', 'next = 0.2*(centre + west + east + south + north)')
  call devmath_script_create(measure, 'const f64 *u', 'max(u); sum(u)')

  call devmath_script_run(bump, [shifted(0, 0), devmath_arg(real(lower(2) - 1, real64))])
  do step = 1, 100
    call devmath_exchange_begin(exchange, halo, [devmath_arg(u)])
    call devmath_exchange_end(exchange)
    call devmath_script_run(average, [devmath_arg(next), shifted(0, 0), shifted(-1, 0), shifted(1, 0), &
                                      shifted(0, -1), shifted(0, 1)])
    call devmath_copy(u(1:n, 1:m), next)
  end do
  call devmath_script_run_global(measure, [shifted(0, 0)], results)
  if (rank == 0) print '("peak ", f17.15, ", heat ", f17.13)', results%re
  call MPI_Finalize()

contains

  type(devmath_operand) function shifted(i, j)
    integer, intent(in) :: i, j

    shifted = devmath_arg(u(1 + i:n + i, 1 + j:m + j))
  end function
end program
