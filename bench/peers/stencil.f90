! A Fortran row of the peer benchmark: the seven-point stencil on the interior of a cube on `host`, as one script on
! sections beside a plain OpenMP loop. Compile it with -O3 -march=native -ffp-contract=off -fopenmp.
!
!     stencil [--max-bytes SIZE] [--rounds N]
!
! A wrong result ends the run with status 1; a missed target does not.
include 'turns.f90'

!> A module, since passing a program's own procedure as an argument needs an executable stack.
module stencil_rows
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use devmath
  use turns
  implicit none

  real(real64), parameter :: h = 0.375_real64, untouched = 99
  real(real64), pointer, contiguous :: u(:, :, :), w(:, :, :)
  type(devmath_script) :: laplacian
  integer :: n

contains

  subroutine print_table()
    call begin_table('stencil')
    n = 256
    do while (8_int64*n**3 > max_bytes)
      n = n/2
    end do
    call devmath_alloc(u, [n, n, n])
    call devmath_alloc(w, [n, n, n])
    call devmath_script_create(laplacian, 'f64 *w, const f64 *u, const f64 *west, const f64 *east, const f64 *south, ' // &
                               'const f64 *north, const f64 *below, const f64 *above, f64 h', &
                               'w = h*(west + east + south + north + below + above - 6*u)')
    call devmath_script_prepare(laplacian, arguments())
    call check(ours)
    call check(baseline)
    ! Each point is read once and written once.
    call compare(apply, 'large/stencil', 8_int64*n**3, 16.0_real64*(n - 2)**3, 'an OpenMP loop', '0.95')
    call end_table()
  end subroutine

  !> The script's arguments are listed afresh, as a solver does.
  subroutine apply(side)
    integer, intent(in) :: side

    if (side == ours) call devmath_script_run(laplacian, arguments())
    if (side == baseline) call plain_loop(n, u, w)
  end subroutine

  function arguments()
    type(devmath_operand) :: arguments(9)

    associate (m => n - 1)
      arguments = [devmath_arg(w(2:m, 2:m, 2:m)), devmath_arg(u(2:m, 2:m, 2:m)), &
                   devmath_arg(u(:m - 1, 2:m, 2:m)), devmath_arg(u(3:, 2:m, 2:m)), &
                   devmath_arg(u(2:m, :m - 1, 2:m)), devmath_arg(u(2:m, 3:, 2:m)), &
                   devmath_arg(u(2:m, 2:m, :m - 1)), devmath_arg(u(2:m, 2:m, 3:)), devmath_arg(h)]
    end associate
  end function

  !> Its dummies tell the compiler that the arrays are apart.
  subroutine plain_loop(n, u, w)
    integer, intent(in) :: n
    real(real64), intent(in) :: u(n, n, n)
    real(real64), intent(inout) :: w(n, n, n)
    integer :: i, j, k

    !$omp parallel do private(i, j)
    do k = 2, n - 1
      do j = 2, n - 1
        do i = 2, n - 1
          w(i, j, k) = h*(u(i - 1, j, k) + u(i + 1, j, k) + u(i, j - 1, k) + u(i, j + 1, k) + u(i, j, k - 1) + u(i, j, k + 1) &
                          - 6*u(i, j, k))
        end do
      end do
    end do
  end subroutine

  !> Fills the arrays, whose memory is the host's, and holds one call against the definition.
  subroutine check(side)
    integer, intent(in) :: side
    real(real64) :: expected
    integer :: i, j, k, place

    do concurrent (i=1:n, j=1:n, k=1:n)
      u(i, j, k) = datum(1, i + n*(j + n*k))
    end do
    w = untouched
    call apply(side)
    do k = 1, n
      do j = 1, n
        do i = 1, n
          place = i + n*(j + n*k)
          expected = untouched
          if (min(i, j, k) > 1 .and. max(i, j, k) < n) &
            expected = h*(sum(datum(1, place + [-1, 1, -n, n, -n*n, n*n])) - 6*datum(1, place))
          if (w(i, j, k) /= expected) call fail(trim(merge('the script', 'the loop  ', side == ours)) // ' is wrong', 1)
        end do
      end do
    end do
  end subroutine
end module

program stencil
  use stencil_rows, only: print_table
  implicit none

  call print_table()
end program
