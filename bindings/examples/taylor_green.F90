! The compressible Taylor-Green vortex at Re 1600 and Mach 0.1, on N^3 points of a periodic cube.
!
!     taylor_green N STEPS        20 N steps reach t = 10. Compile with -DUSE_MPI to run on several ranks.
!
! Derivatives are compact differences of order 6 (Lele, 1992). Each step has the five Runge-Kutta stages of Carpenter and
! Kennedy (1994), and then a compact filter of order 8 (Gaitonde and Visbal, 1998). The history goes to taylor_green.csv.
! It and the checksum are the same on every backend and on any number of ranks.

!> Compact operators along the axes of a periodic cube, whose y and z are cut among the ranks.
module compact_operators
  use, intrinsic :: iso_fortran_env, only: real64
  use devmath
  implicit none
  private
  public :: rp, ghosts, lower, own, compact_operator, divide_cube, define, apply, inner, whole

  integer, parameter :: rp = real64, ghosts = 4, most_components = 5

  !> alpha g(i-1) + g(i) + alpha g(i+1) = a stencil on f
  type :: compact_operator
    type(devmath_script) :: stencil
    type(devmath_tridiagonal) :: matrix
    real(rp), allocatable :: weights(:)
    integer :: reach
    type(devmath_plan) :: halos(3)
  end type

  !> For an axis that is cut: where each rank has whole lines along it, and the ways there and back.
  type :: pencil
    real(rp), pointer, contiguous :: lines(:, :, :, :) => null()
    type(devmath_plan) :: there, back
  end type

  !> This rank's first point, and its number of points.
  integer, protected :: lower(3), own(3)
  type(devmath_decomposition) :: parts
  type(pencil) :: pencils(3)
  integer :: side

contains

  subroutine divide_cube(n, rank, ranks)
    integer, intent(in) :: n, rank, ranks
    type(devmath_decomposition) :: turned
    integer :: grid(3), across(3), first(3), last(3), p, d

    p = findloc([(mod(ranks, d) == 0 .and. d*d <= ranks, d=1, ranks)], .true., dim=1, back=.true.)
    side = n
    grid = [1, p, ranks/p]
    parts = devmath_decomposition([n, n, n], ranks=grid)
    call devmath_decomposition_part(parts, rank, lower, last)
    own = last - lower + 1
    do d = 2, 3
      if (grid(d) == 1) cycle
      across = grid
      across([1, d]) = grid([d, 1])
      turned = devmath_decomposition([n, n, n], ranks=across)
      call devmath_decomposition_part(turned, rank, first, last)
      call devmath_alloc(pencils(d)%lines, [last - first + 1, most_components])
      call devmath_pencils_create(pencils(d)%there, turned, parts)
      call devmath_pencils_create(pencils(d)%back, parts, turned)
    end do
  end subroutine

  !> `stencil` names the points l4 to l1, c and r1 to r4 as far as it reaches, and the weights w0 to w4.
  subroutine define(operator, alpha, stencil, weights)
    type(compact_operator), intent(out) :: operator
    real(rp), intent(in) :: alpha, weights(0:)
    character(*), intent(in) :: stencil
    character(*), parameter :: pair = '(*(", const f64 *l", i0, ", const f64 *r", i0, ", f64 w", i0, :))'
    character(256) :: neighbours
    integer :: d, k

    operator%reach = ubound(weights, 1)
    operator%weights = weights
    write (neighbours, pair) (k, k, k, k=1, operator%reach)
    call devmath_script_create(operator%stencil, 'f64 *g, const f64 *c, f64 w0' // trim(neighbours), 'g = ' // stencil)
    call devmath_tridiagonal_create(operator%matrix, spread(alpha, 1, side), spread(1.0_rp, 1, side), spread(alpha, 1, side), &
                                    periodic=.true.)
    do d = 1, 3
      call devmath_halo_create(operator%halos(d), parts, operator%reach*unit(d), periodic=[.true., .true., .true.])
    end do
  end subroutine

  !> Sets each component of g from that of f, along axis d. Only f has ghost cells.
  subroutine apply(operator, d, f, g)
    type(compact_operator), intent(in) :: operator
    integer, intent(in) :: d
    real(rp), intent(inout), target :: f(1 - ghosts:, 1 - ghosts:, 1 - ghosts:, :), g(:, :, :, :)
    type(devmath_exchange) :: exchange
    integer :: a(3), b(3), c, k

    a = 1 - operator%reach*unit(d)
    b = own + operator%reach*unit(d)
    call devmath_exchange_begin(exchange, operator%halos(d), &
                                [(devmath_arg(f(a(1):b(1), a(2):b(2), a(3):b(3), c)), c=1, size(f, 4))])
    call devmath_exchange_end(exchange)
    call devmath_script_run(operator%stencil, [devmath_arg(g), whole(f), devmath_arg(operator%weights(0)), &
                            (whole(f, -k*unit(d)), whole(f, k*unit(d)), devmath_arg(operator%weights(k)), k=1, operator%reach)])
    if (associated(pencils(d)%lines)) then
      associate (lines => pencils(d)%lines(:, :, :, :size(g, 4)))
        call move(pencils(d)%there, lines, g)
        call devmath_solve_lines(lines, operator%matrix, lines, dim=d)
        call move(pencils(d)%back, g, lines)
      end associate
    else
      call devmath_solve_lines(g, operator%matrix, g, dim=d)
    end if
  end subroutine

  subroutine move(plan, to, from)
    type(devmath_plan), intent(in) :: plan
    real(rp), intent(inout), target :: to(:, :, :, :), from(:, :, :, :)
    type(devmath_exchange) :: exchange
    integer :: c

    call devmath_exchange_begin(exchange, plan, [(devmath_arg(to(:, :, :, c)), c=1, size(to, 4))], &
                                sources=[(devmath_arg(from(:, :, :, c)), c=1, size(to, 4))])
    call devmath_exchange_end(exchange)
  end subroutine

  !> All components of an array with ghost cells, at this rank's points or at their neighbours.
  type(devmath_operand) function whole(f, shift)
    real(rp), intent(in), target :: f(1 - ghosts:, 1 - ghosts:, 1 - ghosts:, :)
    integer, intent(in), optional :: shift(3)
    integer :: s(3)

    s = 0
    if (present(shift)) s = shift
    whole = devmath_arg(f(1 + s(1):own(1) + s(1), 1 + s(2):own(2) + s(2), 1 + s(3):own(3) + s(3), :))
  end function

  !> Some components of such an array, each by itself.
  function inner(f, components)
    real(rp), intent(in), target :: f(1 - ghosts:, 1 - ghosts:, 1 - ghosts:, :)
    integer, intent(in) :: components(:)
    type(devmath_operand) :: inner(size(components))
    integer :: k

    inner = [(devmath_arg(f(1:own(1), 1:own(2), 1:own(3), components(k))), k=1, size(components))]
  end function

  pure function unit(d)
    integer, intent(in) :: d
    integer :: unit(3)

    unit = merge(1, 0, [1, 2, 3] == d)
  end function
end module

!> The Navier-Stokes equations of an ideal gas with constant viscosity. The temperature t is pressure over density.
module vortex
  use, intrinsic :: iso_fortran_env, only: int64
  use compact_operators
  use devmath
  implicit none

  real(rp), parameter :: pi = acos(-1.0_rp), gamma = 1.4_rp, mach = 0.1_rp, prandtl = 0.71_rp, mu = 1/1600.0_rp
  real(rp), parameter :: p0 = 1/(gamma*mach**2), cv = 1/(gamma - 1), kappa = mu*gamma*cv/prandtl, strength = 0.49_rp
  real(rp), parameter :: keep(5) = [0.0_rp, -567301805773.0_rp/1357537059087.0_rp, -2404267990393.0_rp/2016746695238.0_rp, &
                                    -3550918686646.0_rp/2091501179385.0_rp, -1275806237668.0_rp/842570457699.0_rp]
  real(rp), parameter :: take(5) = [1432997174477.0_rp/9575080441755.0_rp, 5161836677717.0_rp/13612068292357.0_rp, &
                                    1720146321549.0_rp/2090206949498.0_rp, 3134564353537.0_rp/4481467310338.0_rp, &
                                    2277821191437.0_rp/14882151754819.0_rp]
  character(*), parameter :: conserved = 'f64 *mx, f64 *my, f64 *mz, f64 *e, f64 *rho, '

  !> Momentum, energy and density; their fluxes along one axis; and velocity and temperature. These have ghost cells.
  real(rp), pointer, contiguous, dimension(:, :, :, :) :: q, flux, primitive
  real(rp), pointer, contiguous :: change(:, :, :, :)
  !> The derivatives of `primitive` and of the fluxes. The last index is the axis.
  real(rp), pointer, contiguous, dimension(:, :, :, :, :) :: gradient, outflow
  type(compact_operator) :: derivative, filter
  type(devmath_script) :: primitives, fluxes, advance, averages
  real(rp) :: dt
  integer :: n

contains

  subroutine start(points, rank, ranks)
    integer, intent(in) :: points, rank, ranks
    real(rp) :: h

    n = points
    h = 2*pi/n
    dt = 0.5_rp/n
    call devmath_set_sums(DEVMATH_SUMS_EXACT)
    call divide_cube(n, rank, ranks)
    call devmath_alloc(q, [own + 2*ghosts, 5])
    call devmath_alloc(flux, [own + 2*ghosts, 5])
    call devmath_alloc(primitive, [own + 2*ghosts, 4])
    call devmath_alloc(change, [own, 5])
    call devmath_alloc(gradient, [own, 4, 3])
    call devmath_alloc(outflow, [own, 5, 3])

    call define(derivative, 1/3.0_rp, 'w1*(r1 - l1) + w2*(r2 - l2)', [0.0_rp, 7/(9*h), 1/(36*h)])
    call define(filter, strength, 'w0*c + w1*(l1 + r1) + w2*(l2 + r2) + w3*(l3 + r3) + w4*(l4 + r4)', &
                [1.0_rp, strength, 0.0_rp, 0.0_rp, 0.0_rp] - (1 - 2*strength)/256*[70, -56, 28, -8, 1])
    call devmath_script_create(primitives, conserved // 'f64 *u, f64 *v, f64 *w, f64 *t, f64 cv', &
                               'u = mx/rho; v = my/rho; w = mz/rho; t = (e/rho - (u*u + v*v + w*w)/2)/cv')
    ! Along x. The other axes take the components in another order.
    call devmath_script_create(fluxes, conserved // 'const f64 *r, const f64 *u, const f64 *v, const f64 *w, const f64 *t, ' // &
                               'const f64 *ux, const f64 *vx, const f64 *wx, const f64 *tx, const f64 *uy, const f64 *vy, ' // &
                               'const f64 *uz, const f64 *wz, f64 mu, f64 kappa, f64 cv', &
                               'rho = r*u; mx = rho*u + r*t - 2/3*mu*(2*ux - vy - wz);' // &
                               'my = rho*v - mu*(vx + uy); mz = rho*w - mu*(wx + uz);' // &
                               'e = u*mx + v*my + w*mz + rho*(cv*t - (u*u + v*v + w*w)/2) - kappa*tx')
    call devmath_script_create(advance, 'f64 *q, f64 *change, const f64 *fx, const f64 *fy, const f64 *fz, ' // &
                               'f64 dt, f64 keep, f64 take', 'change = keep*change - dt*(fx + fy + fz); q = q + take*change')
    call devmath_script_create(averages, 'const f64 *rho, const f64 *u, const f64 *v, const f64 *w, const f64 *t, ' // &
                               'const f64 *ux, const f64 *vx, const f64 *wx, const f64 *uy, const f64 *vy, const f64 *wy, ' // &
                               'const f64 *uz, const f64 *vz, const f64 *wz, f64 mu, f64 p0', &
                               'sum(rho*(u*u + v*v + w*w)/2); sum(((wy - vz)**2 + (uz - wx)**2 + (vx - uy)**2)/2);' // &
                               'sum(mu*(2*(ux**2 + vy**2 + wz**2) + (wy + vz)**2 + (uz + wx)**2 + (vx + uy)**2' // &
                               '        - 2/3*(ux + vy + wz)**2)); sum((rho*t - p0)*(ux + vy + wz))')
    call set_vortex(h)
  end subroutine

  subroutine set_vortex(h)
    real(rp), intent(in) :: h
    type(devmath_script) :: script
    integer :: d

    ! The fluxes are not yet needed, and lend their memory to the coordinates.
    call devmath_script_create(script, conserved // 'f64 *x, f64 *y, f64 *z, f64 i, f64 j, f64 k, f64 h, f64 p0, f64 cv', &
                               'x = h*(i + f64(index(dim=1))); y = h*(j + f64(index(dim=2))); z = h*(k + f64(index(dim=3)));' // &
                               'rho = 1 + (cos(2*x) + cos(2*y))*(cos(2*z) + 2)/(16*p0);' // &
                               'mx = rho*sin(x)*cos(y)*cos(z); my = -rho*cos(x)*sin(y)*cos(z); mz = 0;' // &
                               'e = rho*cv*p0 + (mx*mx + my*my)/(2*rho)')
    call devmath_script_run(script, [inner(q, [1, 2, 3, 4, 5]), inner(flux, [1, 2, 3]), &
                                     (devmath_arg(real(lower(d) - 1, rp)), d=1, 3), &
                                     devmath_arg(h), devmath_arg(p0), devmath_arg(cv)])
    call devmath_release(script)
    call find_gradients()
  end subroutine

  subroutine find_gradients()
    integer :: d

    call devmath_script_run(primitives, [inner(q, [1, 2, 3, 4, 5]), inner(primitive, [1, 2, 3, 4]), devmath_arg(cv)])
    do d = 1, 3
      call apply(derivative, d, primitive, gradient(:, :, :, :, d))
    end do
  end subroutine

  !> The gradients are those of q before it and after it.
  subroutine step()
    integer :: stage, x, y, z

    do stage = 1, size(take)
      if (stage > 1) call find_gradients()
      do x = 1, 3
        y = 1 + mod(x, 3)
        z = 1 + mod(y, 3)
        call devmath_script_run(fluxes, [inner(flux, [x, y, z, 4, 5]), inner(q, [5]), inner(primitive, [x, y, z, 4]), &
                                         slopes([x, y, z, 4], x), slopes([x, y], y), slopes([x, z], z), &
                                         devmath_arg(mu), devmath_arg(kappa), devmath_arg(cv)])
        call apply(derivative, x, flux, outflow(:, :, :, :, x))
      end do
      call devmath_script_run(advance, [whole(q), devmath_arg(change), (devmath_arg(outflow(:, :, :, :, x)), x=1, 3), &
                                        devmath_arg(dt), devmath_arg(keep(stage)), devmath_arg(take(stage))])
    end do
    do x = 1, 3
      call apply(filter, x, q, change)
      call devmath_copy(q(1 + ghosts:own(1) + ghosts, 1 + ghosts:own(2) + ghosts, 1 + ghosts:own(3) + ghosts, :), change)
    end do
    call find_gradients()
  end subroutine

  function slopes(components, d)
    integer, intent(in) :: components(:), d
    type(devmath_operand) :: slopes(size(components))
    integer :: k

    slopes = [(devmath_arg(gradient(:, :, :, components(k), d)), k=1, size(components))]
  end function

  !> The means of kinetic energy, enstrophy, viscous dissipation and the work of pressure.
  function means()
    real(rp) :: means(4)
    type(devmath_number) :: sums(4)
    integer :: d

    call devmath_script_run_global(averages, [inner(q, [5]), inner(primitive, [1, 2, 3, 4]), (slopes([1, 2, 3], d), d=1, 3), &
                                              devmath_arg(mu), devmath_arg(p0)], sums)
    means = sums%re/real(n, rp)**3
  end function

  !> Each value in units of 2^-55, times an odd number that depends on its place. Sums of integers wrap.
  integer(int64) function checksum()
    type(devmath_script) :: script
    type(devmath_number) :: total(1)

    call devmath_script_create(script, 'const f64 *q, i64 j, i64 k, i64 n, f64 scale', &
                               'sum(i64(scale*q)*(1 + 2*(index(dim=1) + n*(j + index(dim=2) + ' // &
                               'n*(k + index(dim=3) + n*index(dim=4))))))')
    call devmath_script_run_global(script, [whole(q), devmath_arg(lower(2) - 1_int64), devmath_arg(lower(3) - 1_int64), &
                                            devmath_arg(int(n, int64)), devmath_arg(2.0_rp**55)], total)
    call devmath_release(script)
    checksum = total(1)%whole
  end function
end module

#ifndef WITHOUT_PROGRAM
program taylor_green
  use, intrinsic :: iso_fortran_env, only: error_unit
  use vortex
#ifdef USE_MPI
  use mpi_f08
#endif
  implicit none
  integer, parameter :: int32 = selected_int_kind(9)
  integer(int32) :: rank = 0, ranks = 1
  integer :: points, steps, done, history
  real(rp) :: now(4)
  integer(int64) :: total

  points = argument(1, least=8)
  steps = argument(2, least=0)
#ifdef USE_MPI
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
#endif
  call start(points, int(rank), int(ranks))
  if (rank == 0) then
    open (newunit=history, file='taylor_green.csv', action='write', status='replace')
    write (history, '(a)') 'time,energy,enstrophy,dissipation,pressure_work'
  end if
  do done = 0, steps
    if (done > 0) call step()
    if (mod(done, 4) /= 0 .and. done < steps) cycle
    now = means()
    if (rank /= 0) cycle
    write (history, '(*(es0.16e3, :, ","))') done*dt, now
    flush (history)
    if (mod(done, 20) == 0 .or. done == steps) &
      print '("step ", i0, " of ", i0, ": t = ", f7.4, ", energy ", f10.8, ", enstrophy ", f11.8)', done, steps, done*dt, now(:2)
  end do
  total = checksum()
  if (rank == 0) print '("checksum: ", z16.16)', total
#ifdef USE_MPI
  call MPI_Finalize()
#endif

contains

  integer function argument(number, least)
    integer, intent(in) :: number, least
    character(9) :: text
    integer :: status

    argument = -1
    call get_command_argument(number, text, status=status)
    if (status == 0 .and. verify(trim(text), '0123456789') == 0) read (text, '(i9)') argument
    if (argument >= least .and. command_argument_count() == 2) return
    write (error_unit, '(a)') 'usage: taylor_green N STEPS, with at least 8 points N along each side'
    stop 2, quiet=.true.
  end function
end program
#endif
