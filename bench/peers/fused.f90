! Fortran rows of the peer benchmark: the update of conjugate gradients on `host`, as one script beside its three
! named calls.
!
!     fused [--max-bytes SIZE] [--rounds N]
!
! A wrong result ends the run with status 1; a missed target does not.
include 'turns.f90'

!> A module, since passing a program's own procedure as an argument needs an executable stack.
module fused_rows
  use, intrinsic :: iso_fortran_env, only: int64, real64
  use devmath
  use turns
  implicit none

  real(real64), parameter :: alpha = 0.375_real64
  real(real64), pointer, contiguous :: x(:), r(:), p(:), w(:), mult(:)
  type(devmath_script) :: update

contains

  subroutine print_table()
    call begin_table('fused')
    call devmath_script_create(update, 'f64 *x, f64 *r, const f64 *p, const f64 *w, const f64 *mult, f64 alpha', &
                               'x = x + alpha*p; r = r - alpha*w; sum(r*mult*r)')
    call measure('small', int(min(2_int64**14, max_bytes/8)))
    call measure('large', int(min(2_int64**24, max_bytes/8)))
    call end_table()
  end subroutine

  !> x += alpha p, r -= alpha w, and the sum of r mult r. The script's arguments are listed afresh, as a solver does.
  real(real64) function updated(side) result(total)
    integer, intent(in) :: side
    type(devmath_number) :: results(1)

    if (side == ours) then
      call devmath_script_run(update, arguments(), results)
      total = results(1)%re
    else
      call devmath_add2s2(x, p, alpha)
      call devmath_add2s2(r, w, -alpha)
      total = devmath_glsc3(r, mult, r)
    end if
  end function

  subroutine work(side)
    integer, intent(in) :: side
    real(real64) :: total

    total = updated(side)
  end subroutine

  function arguments()
    type(devmath_operand) :: arguments(6)

    arguments = [devmath_arg(x), devmath_arg(r), devmath_arg(p), devmath_arg(w), devmath_arg(mult), devmath_arg(alpha)]
  end function

  subroutine measure(name, n)
    character(*), intent(in) :: name
    integer, intent(in) :: n

    call devmath_alloc(x, [n])
    call devmath_alloc(r, [n])
    call devmath_alloc(p, [n])
    call devmath_alloc(w, [n])
    call devmath_alloc(mult, [n])
    call devmath_script_prepare(update, arguments())
    call check(ours, n)
    call check(baseline, n)
    ! Both sides count the bytes of the fused call.
    call compare(work, name // '/cg-update', 8_int64*n, 7*8.0_real64*n, 'our three calls', '1.1')
    call devmath_free(x)
    call devmath_free(r)
    call devmath_free(p)
    call devmath_free(w)
    call devmath_free(mult)
  end subroutine

  !> Fills the arrays, whose memory is the host's, and holds one call against a plain loop.
  subroutine check(side, n)
    integer, intent(in) :: side, n
    real(real64) :: total, expected_r, expected_total
    integer :: i

    do i = 1, n
      x(i) = datum(1, i)
      r(i) = datum(2, i)
      p(i) = datum(3, i)
      w(i) = datum(4, i)
      mult(i) = datum(5, i)
    end do
    total = updated(side)
    expected_total = 0
    do i = 1, n
      expected_r = datum(2, i) - alpha*datum(4, i)
      if (x(i) /= datum(1, i) + alpha*datum(3, i) .or. r(i) /= expected_r) call wrong(side, 'an element')
      expected_total = expected_total + expected_r*datum(5, i)*expected_r
    end do
    if (total /= expected_total) call wrong(side, 'the sum')
  end subroutine

  subroutine wrong(side, what)
    integer, intent(in) :: side
    character(*), intent(in) :: what

    call fail(what // ' of the ' // trim(merge('script     ', 'named calls', side == ours)) // ' is wrong', 1)
  end subroutine
end module

program fused
  use fused_rows, only: print_table
  implicit none

  call print_table()
end program
