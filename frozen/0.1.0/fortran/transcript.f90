!> What the three programs share: their inputs, and how they print bits.
module transcript
  use, intrinsic :: iso_fortran_env, only: int8, int64, real32, real64
  implicit none
  private
  public :: n, samples, repeats, show

  !> One whole chunk of a sum, and a ragged second.
  integer, parameter :: n = 1100

  interface show
    module procedure show_doubles, show_singles, show_integers
  end interface

contains

  !> Their significands are full and their sizes vary, so that any change of order or rounding shows.
  function samples(seed, count)
    integer, intent(in) :: seed, count
    real(real64) :: samples(count)
    integer :: i

    do i = 1, count
      samples(i) = (mod(mod(i, 1009)*7919 + seed*104729, 1009) - 504.5d0)/97*2**mod(i, 7)
    end do
  end function

  !> Indices from 1, some of them many times and in no order.
  function repeats()
    integer :: repeats(n), i

    repeats = [(mod(i*i, 301) + 1, i=1, n)]
  end function

  subroutine show_doubles(name, values)
    character(*), intent(in) :: name
    real(real64), intent(in) :: values(:)

    call show_bytes(name, transfer(values, [0_int8]))
  end subroutine

  subroutine show_singles(name, values)
    character(*), intent(in) :: name
    real(real32), intent(in) :: values(:)

    call show_bytes(name, transfer(values, [0_int8]))
  end subroutine

  subroutine show_integers(name, values)
    character(*), intent(in) :: name
    integer, intent(in) :: values(:)

    print '(a, ":", *(1x, i0))', name, values
  end subroutine

  !> The bytes as one number, modulo a prime that leaves room for the next byte.
  subroutine show_bytes(name, bytes)
    character(*), intent(in) :: name
    integer(int8), intent(in) :: bytes(:)
    integer(int64) :: digest
    integer :: i

    digest = 1
    do i = 1, size(bytes)
      digest = mod(digest*257 + bytes(i) + 128, 2_int64**53 - 111)
    end do
    print '(a, ": ", z14.14)', name, digest
  end subroutine
end module
