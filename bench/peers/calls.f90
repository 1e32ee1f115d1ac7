! What a call on one element of `host` costs from C, from Fortran and through Neko's module. Each may take four times
! Rust's time, which is the row `host/one-element/add2s2` of bench/benches/peers.
program calls
  use, intrinsic :: iso_c_binding
  use devmath
  use device_math, only: device_add2s2
  implicit none

  interface
    integer(c_int) function from_c(context, a, b, s, n) bind(c, name='devmath_add2s2_f64')
      import
      type(c_ptr), value :: context, a, b
      real(c_double), value :: s
      integer(c_int64_t), value :: n
    end function
  end interface

  character(*), parameter :: names(3) = ['c      ', 'fortran', 'neko   ']
  integer, parameter :: rounds = 9, repeats = 100000
  real(c_double), pointer, contiguous :: a(:), b(:)
  real(c_double) :: nanoseconds(rounds, 3)
  integer(c_int64_t) :: began, ended, ticks_a_second
  type(c_ptr) :: context
  integer :: round, way, k

  call devmath_init('host')
  context = devmath_context()
  call devmath_alloc(a, [1])
  call devmath_alloc(b, [1])
  b = 1
  do round = 1, rounds
    do way = 1, 3
      call system_clock(began, ticks_a_second)
      do k = 1, repeats
        select case (way)
        case (1)
          if (from_c(context, c_loc(a), c_loc(b), 2.0_c_double, 1_c_int64_t) /= 0) error stop 'the call was refused'
        case (2)
          call devmath_add2s2(a, b, 2.0_c_double)
        case (3)
          call device_add2s2(c_loc(a), c_loc(b), 2.0_c_double, 1)
        end select
      end do
      call system_clock(ended)
      nanoseconds(round, way) = 1e9_c_double*real(ended - began, c_double)/real(ticks_a_second*repeats, c_double)
    end do
  end do
  if (a(1) /= 2*3*rounds*repeats) error stop 'the result is wrong'
  do way = 1, 3
    associate (times => nanoseconds(:, way))
      print '(3a, i0, a)', 'host/', trim(names(way)), '/one-element/add2s2: ', &
        nint(minval(times, [(2*count(times <= times(k)) > rounds, k=1, rounds)])), ' ns'
    end associate
  end do
end program
