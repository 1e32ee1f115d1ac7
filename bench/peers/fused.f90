! The Fortran rows of the peer benchmark: the update of conjugate gradients on `host`, as one script beside its three
! named calls. The method and the table are those of bench/benches/peers.
!
!     fused [--max-bytes SIZE] [--rounds N]
!
! A wrong result ends the run with status 1; a missed target does not.
program fused
  use, intrinsic :: iso_c_binding, only: c_int
  use, intrinsic :: iso_fortran_env, only: compiler_version, error_unit, int64, real64
  use devmath
  implicit none

  interface
    integer(c_int) function usleep(microseconds) bind(c)
      import
      integer(c_int), value :: microseconds
    end function
  end interface

  integer, parameter :: as_script = 1, as_named_calls = 2
  real(real64), parameter :: alpha = 0.375_real64, target_ratio = 1.1_real64
  !> Short work is repeated to fill a turn, but no more than this many times.
  real(real64), parameter :: turn_seconds = 0.03_real64
  integer, parameter :: most_calls = 2**18
  !> The wait before each turn, in which idle threads stop spinning.
  integer(c_int), parameter :: pause_microseconds = 2000

  real(real64), pointer :: x(:), r(:), p(:), w(:), mult(:)
  type(devmath_script) :: update
  integer(int64) :: max_bytes = huge(0_int64)
  integer :: rounds = 9

  call read_options()
  call devmath_init('host')
  call devmath_script_create(update, 'f64 *x, f64 *r, const f64 *p, const f64 *w, const f64 *mult, f64 alpha', &
                             'x = x + alpha*p; r = r - alpha*w; sum(r*mult*r)')
  print '(a)', "| Work | Array | Baseline | GB/s | Baseline's GB/s | Ratio | Quartiles | Target | Met |"
  print '(a)', '|---|---|---|---|---|---|---|---|---|'
  call measure('small', int(min(2_int64**14, max_bytes/8)))
  call measure('large', int(min(2_int64**24, max_bytes/8)))
  print '(/, 5a, i0, a)', '- ', devmath_device_name(), '; ', compiler_version(), '; ', rounds, ' rounds'

contains

  !> x += alpha p, r -= alpha w, and the sum of r mult r. The script's arguments are listed afresh, as a solver does.
  real(real64) function updated(side) result(total)
    integer, intent(in) :: side
    type(devmath_number) :: results(1)

    if (side == as_script) then
      call devmath_script_run(update, arguments(), results)
      total = results(1)%re
    else
      call devmath_add2s2(x, p, alpha)
      call devmath_add2s2(r, w, -alpha)
      total = devmath_glsc3(r, mult, r)
    end if
  end function

  function arguments()
    type(devmath_operand) :: arguments(6)

    arguments = [devmath_arg(x), devmath_arg(r), devmath_arg(p), devmath_arg(w), devmath_arg(mult), devmath_arg(alpha)]
  end function

  subroutine measure(name, n)
    character(*), intent(in) :: name
    integer, intent(in) :: n
    real(real64) :: seconds(rounds, 2), rates(rounds, 2), ratios(rounds)
    integer :: calls(2), round, turn, side

    call devmath_alloc(x, [n])
    call devmath_alloc(r, [n])
    call devmath_alloc(p, [n])
    call devmath_alloc(w, [n])
    call devmath_alloc(mult, [n])
    call devmath_script_prepare(update, arguments())
    do side = 1, 2
      call check(side, n)
      calls(side) = calls_in_turn(side)
    end do
    do round = 1, rounds
      ! Each side goes first in every other round, so that a drift favours neither.
      do turn = 1, 2
        side = 1 + mod(round + turn, 2)
        seconds(round, side) = take_turn(side, calls(side))
      end do
    end do

    ! Both sides count the bytes of the fused call.
    rates = 7*8.0_real64*n/seconds/1e9_real64
    ratios = rates(:, as_script)/rates(:, as_named_calls)
    print '(*(a))', '| `host/fortran/', name, '/cg-update` | ', size_text(8_int64*n), ' | our three calls | ', &
      fixed(quantile(rates(:, as_script), 0.5), 1), ' | ', fixed(quantile(rates(:, as_named_calls), 0.5), 1), ' | ', &
      fixed(quantile(ratios, 0.5), 2), ' | ', fixed(quantile(ratios, 0.25), 2), ' to ', fixed(quantile(ratios, 0.75), 2), &
      ' | ', fixed(target_ratio, 1), ' | ', trim(merge('yes   ', '**no**', quantile(ratios, 0.5) >= target_ratio)), ' |'
    call devmath_free(x)
    call devmath_free(r)
    call devmath_free(p)
    call devmath_free(w)
    call devmath_free(mult)
  end subroutine

  !> Sixteenths from -2 to 2. With these no operation rounds, so a sum in any order has one right answer.
  pure real(real64) function datum(array, i)
    integer, intent(in) :: array, i

    datum = real(mod(mod(int(i, int64)*(40503 + 2026*array), 65521_int64), 65_int64) - 32, real64)/16
  end function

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

    call fail(what // ' of the ' // trim(merge('script     ', 'named calls', side == as_script)) // ' is wrong', 1)
  end subroutine

  integer function calls_in_turn(side) result(calls)
    integer, intent(in) :: side
    real(real64) :: share

    calls = 1
    do
      share = timed(side, calls)/turn_seconds
      if (share >= 0.25 .or. calls >= most_calls) exit
      calls = 4*calls
    end do
    calls = ceiling(min(calls/share, real(most_calls, real64)))
  end function

  !> The seconds for one call.
  real(real64) function take_turn(side, calls) result(seconds)
    integer, intent(in) :: side, calls
    integer(c_int) :: interrupted

    interrupted = usleep(pause_microseconds)
    ! Wakes threads and refills caches. A call that takes half a turn does not feel either.
    if (calls > 2) seconds = timed(side, (calls + 7)/8)
    seconds = timed(side, calls)/calls
  end function

  real(real64) function timed(side, calls) result(seconds)
    integer, intent(in) :: side, calls
    integer(int64) :: began, ended, ticks_a_second
    real(real64) :: total
    integer :: k

    call system_clock(began, ticks_a_second)
    do k = 1, calls
      total = updated(side)
    end do
    call system_clock(ended)
    seconds = real(max(ended - began, 1_int64), real64)/real(ticks_a_second, real64)
  end function

  !> It interpolates between the nearest values.
  pure real(real64) function quantile(values, share)
    real(real64), intent(in) :: values(:)
    real, intent(in) :: share
    real(real64) :: sorted(0:size(values) - 1), place
    integer :: k

    do k = 1, size(values)
      sorted(count(values < values(k)) + count(values(:k - 1) == values(k))) = values(k)
    end do
    place = share*(size(values) - 1)
    quantile = sorted(floor(place)) + (place - floor(place))*(sorted(ceiling(place)) - sorted(floor(place)))
  end function

  !> Unlike f0.d, it keeps the zero before the point.
  function fixed(value, decimals) result(text)
    real(real64), intent(in) :: value
    integer, intent(in) :: decimals
    character(:), allocatable :: text
    character(32) :: form, padded

    write (form, '(a, i0, a)') '(f32.', decimals, ')'
    write (padded, form) value
    text = trim(adjustl(padded))
  end function

  !> In the largest unit that divides it.
  function size_text(bytes) result(text)
    integer(int64), intent(in) :: bytes
    character(:), allocatable :: text
    character(*), parameter :: units(0:2) = ['B  ', 'KiB', 'MiB']
    character(32) :: padded
    integer :: power

    power = min(trailz(bytes)/10, 2)
    write (padded, '(i0, 1x, a)') shiftr(bytes, 10*power), units(power)
    text = trim(padded)
  end function

  subroutine read_options()
    character(*), parameter :: usage = 'usage: fused [--max-bytes SIZE] [--rounds N]'
    character(32) :: name, value
    integer :: k, status, digits, number, power

    do k = 1, command_argument_count(), 2
      call get_command_argument(k, name)
      call get_command_argument(k + 1, value, status=status)
      digits = verify(value, '0123456789') - 1
      if (status == 0) read (value(:digits), *, iostat=status) number
      if (status /= 0) call fail(usage, 2)
      select case (name)
      case ('--rounds')
        if (value(digits + 1:) /= '' .or. number < 1 .or. number > 99) call fail('--rounds takes 1 to 99', 2)
        rounds = number
      case ('--max-bytes')
        power = findloc([' ', 'K', 'M', 'G'] == value(digits + 1:), .true., dim=1) - 1
        max_bytes = number*1024_int64**max(power, 0)
        if (power < 0 .or. max_bytes < 1024) call fail('--max-bytes takes at least 1K, as bytes or K, M or G', 2)
      case default
        call fail(usage, 2)
      end select
    end do
  end subroutine

  subroutine fail(message, status)
    character(*), intent(in) :: message
    integer, intent(in) :: status

    write (error_unit, '(2a)') 'fused: ', message
    stop status, quiet=.true.
  end subroutine
end program
