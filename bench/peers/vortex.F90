! A Fortran row of the peer benchmark: a step of the Taylor-Green example on `host`, beside the same scheme in plain
! loops. Compile it with -O3 -march=native -ffp-contract=off -fopenmp.
!
!     vortex [--max-bytes SIZE] [--rounds N]
!
! A wrong result ends the run with status 1; a missed target does not.
include 'turns.f90'
#define WITHOUT_PROGRAM
#include "../../bindings/examples/taylor_green.F90"

!> Each thread takes a plane of lines, and solves them side by side while their right sides are in its cache.
module plain_vortex
  use vortex, only: rp, cv, dt, kappa, keep, mu, n, pi, strength, take
  implicit none
  private
  public :: plain_start, plain_step, q

  !> A periodic tridiagonal matrix: a plain one's factors, and the correction of Sherman and Morrison.
  type :: scheme
    real(rp) :: alpha, weights(0:4), scale
    real(rp), allocatable :: pivots(:), correction(:)
    logical :: is_filter
  end type

  real(rp), allocatable, dimension(:, :, :, :) :: q, flux, primitive, change
  real(rp), allocatable, dimension(:, :, :, :, :) :: gradient, outflow
  type(scheme) :: derivative, filter

contains

  subroutine plain_start(state)
    real(rp), intent(in) :: state(:, :, :, :)

    q = state
    allocate (flux(n, n, n, 5), primitive(n, n, n, 4), gradient(n, n, n, 4, 3), outflow(n, n, n, 5, 3))
    allocate (change(n, n, n, 5), source=0.0_rp)
    derivative = factored(1/3.0_rp, [0.0_rp, 7/9.0_rp, 1/36.0_rp, 0.0_rp, 0.0_rp]*n/(2*pi), .false.)
    filter = factored(strength, [1.0_rp, strength, 0.0_rp, 0.0_rp, 0.0_rp] - (1 - 2*strength)/256*[70, -56, 28, -8, 1], .true.)
  end subroutine

  type(scheme) function factored(alpha, weights, is_filter) result(s)
    real(rp), intent(in) :: alpha, weights(0:4)
    logical, intent(in) :: is_filter
    real(rp) :: column(1, n)
    integer :: i

    s = scheme(alpha, weights, 0, [2.0_rp, spread(1.0_rp, 1, n - 2), 1 + alpha**2], spread(0.0_rp, 1, n), is_filter)
    s%pivots(1) = 1/s%pivots(1)
    do i = 2, n
      s%pivots(i) = 1/(s%pivots(i) - alpha**2*s%pivots(i - 1))
    end do
    column(1, :) = [-1.0_rp, spread(0.0_rp, 1, n - 2), alpha]
    call sweep(s, 1, column)
    s%correction = column(1, :)
    s%scale = 1/(1 + column(1, 1) - alpha*column(1, n))
  end function

  subroutine sweep(s, lines, x)
    type(scheme), intent(in) :: s
    integer, intent(in) :: lines
    real(rp), intent(inout) :: x(lines, n)
    integer :: i

    do i = 2, n
      x(:, i) = x(:, i) - s%alpha*s%pivots(i - 1)*x(:, i - 1)
    end do
    x(:, n) = x(:, n)*s%pivots(n)
    do i = n - 1, 1, -1
      x(:, i) = (x(:, i) - s%alpha*x(:, i + 1))*s%pivots(i)
    end do
  end subroutine

  !> Along the second axis of a plane, which has room for ghost cells.
  subroutine on_plane(s, f, g)
    type(scheme), intent(in) :: s
    real(rp), intent(inout) :: f(n, -3:n + 4)
    real(rp), intent(out) :: g(n, n)
    real(rp) :: ends(n)
    integer :: i

    f(:, -3:0) = f(:, n - 3:n)
    f(:, n + 1:) = f(:, 1:4)
    associate (w => s%weights)
      do i = 1, n
        if (s%is_filter) then
          g(:, i) = w(0)*f(:, i) + w(1)*(f(:, i - 1) + f(:, i + 1)) + w(2)*(f(:, i - 2) + f(:, i + 2)) &
                    + w(3)*(f(:, i - 3) + f(:, i + 3)) + w(4)*(f(:, i - 4) + f(:, i + 4))
        else
          g(:, i) = w(1)*(f(:, i + 1) - f(:, i - 1)) + w(2)*(f(:, i + 2) - f(:, i - 2))
        end if
      end do
    end associate
    call sweep(s, n, g)
    ends = s%scale*(g(:, 1) - s%alpha*g(:, n))
    do i = 1, n
      g(:, i) = g(:, i) - s%correction(i)*ends
    end do
  end subroutine

  subroutine along(s, d, components, f, g)
    type(scheme), intent(in) :: s
    integer, intent(in) :: d, components
    real(rp), intent(in) :: f(n, n, n, components)
    real(rp), intent(out) :: g(n, n, n, components)
    real(rp) :: plane(n, -3:n + 4), solved(n, n)
    integer :: c, k

    !$omp parallel do collapse(2) private(plane, solved)
    do c = 1, components
      do k = 1, n
        select case (d)
        case (1)
          plane(:, 1:n) = transpose(f(:, :, k, c))
          call on_plane(s, plane, solved)
          g(:, :, k, c) = transpose(solved)
        case (2)
          plane(:, 1:n) = f(:, :, k, c)
          call on_plane(s, plane, g(:, :, k, c))
        case (3)
          plane(:, 1:n) = f(:, k, :, c)
          call on_plane(s, plane, solved)
          g(:, k, :, c) = solved
        end select
      end do
    end do
  end subroutine

  subroutine find_primitives(q, p)
    real(rp), intent(in) :: q(n**3, 5)
    real(rp), intent(out) :: p(n**3, 4)
    integer :: i

    !$omp parallel do simd
    do i = 1, n**3
      p(i, 1) = q(i, 1)/q(i, 5)
      p(i, 2) = q(i, 2)/q(i, 5)
      p(i, 3) = q(i, 3)/q(i, 5)
      p(i, 4) = (q(i, 4)/q(i, 5) - (p(i, 1)**2 + p(i, 2)**2 + p(i, 3)**2)/2)/cv
    end do
  end subroutine

  subroutine find_fluxes(x, y, z, rho, p, g, f)
    integer, intent(in) :: x, y, z
    real(rp), intent(in) :: rho(n**3), p(n**3, 4), g(n**3, 4, 3)
    real(rp), intent(out) :: f(n**3, 5)
    real(rp) :: mass, fx, fy, fz
    integer :: i

    !$omp parallel do simd private(mass, fx, fy, fz)
    do i = 1, n**3
      mass = rho(i)*p(i, x)
      fx = mass*p(i, x) + rho(i)*p(i, 4) - 2*mu/3*(2*g(i, x, x) - g(i, y, y) - g(i, z, z))
      fy = mass*p(i, y) - mu*(g(i, y, x) + g(i, x, y))
      fz = mass*p(i, z) - mu*(g(i, z, x) + g(i, x, z))
      f(i, 4) = p(i, x)*fx + p(i, y)*fy + p(i, z)*fz + mass*(cv*p(i, 4) - (p(i, x)**2 + p(i, y)**2 + p(i, z)**2)/2) &
                - kappa*g(i, 4, x)
      f(i, 5) = mass
      f(i, x) = fx
      f(i, y) = fy
      f(i, z) = fz
    end do
  end subroutine

  subroutine advance(stage, q, change, outflow)
    integer, intent(in) :: stage
    real(rp), intent(inout) :: q(5*n**3), change(5*n**3)
    real(rp), intent(in) :: outflow(5*n**3, 3)
    integer :: i

    !$omp parallel do simd
    do i = 1, 5*n**3
      change(i) = keep(stage)*change(i) - dt*(outflow(i, 1) + outflow(i, 2) + outflow(i, 3))
      q(i) = q(i) + take(stage)*change(i)
    end do
  end subroutine

  subroutine plain_step()
    real(rp), allocatable :: spare(:, :, :, :)
    integer :: stage, d

    do stage = 1, size(take)
      call find_primitives(q, primitive)
      do d = 1, 3
        call along(derivative, d, 4, primitive, gradient(:, :, :, :, d))
      end do
      do d = 1, 3
        call find_fluxes(d, 1 + mod(d, 3), 1 + mod(d + 1, 3), q(:, :, :, 5), primitive, gradient, flux)
        call along(derivative, d, 5, flux, outflow(:, :, :, :, d))
      end do
      call advance(stage, q, change, outflow)
    end do
    do d = 1, 3
      call along(filter, d, 5, q, flux)
      call move_alloc(q, spare)
      call move_alloc(flux, q)
      call move_alloc(spare, flux)
    end do
  end subroutine
end module

module vortex_rows
  use, intrinsic :: iso_fortran_env, only: int64
  use plain_vortex, only: plain_start, plain_step, plain_q => q
  use turns
  use vortex, only: ghosts, q, rp, start, step
  implicit none

contains

  subroutine print_table()
    integer :: n, side

    call begin_table('vortex')
    n = 128
    do while (8_int64*n**3 > max_bytes .and. n > 8)
      n = n/2
    end do
    call start(n, rank=0, ranks=1)
    ! On `host`, the device's memory can be read.
    associate (inside => q(1 + ghosts:n + ghosts, 1 + ghosts:n + ghosts, 1 + ghosts:n + ghosts, :))
      call plain_start(inside)
      do side = 1, 2
        call one_step(side)
      end do
      if (.not. all(abs(inside - plain_q) < 1e-10_rp)) call fail('the two sides differ', 1)
    end associate
    ! The plain loops read or write a field 152 times in each of five stages, and 30 times to filter.
    call compare(one_step, 'taylor-green', 8_int64*n**3, 790*8.0_rp*n**3, 'OpenMP loops', '0.9')
    call end_table()
  end subroutine

  subroutine one_step(side)
    integer, intent(in) :: side

    if (side == ours) call step()
    if (side == baseline) call plain_step()
  end subroutine
end module

program vortex_benchmark
  use vortex_rows, only: print_table
  implicit none

  call print_table()
end program
