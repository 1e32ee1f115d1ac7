program first
  use, intrinsic :: iso_fortran_env, only: real64
  use devmath
  implicit none
  real(real64), pointer, contiguous :: x(:)

  call devmath_alloc(x, [3])                   ! on the device of DEVMATH_BACKEND
  call devmath_upload(x, [1d0, 2d0, 3d0])
  call devmath_add2s2(x, x, 2d0)               ! x = x + 2 x
  print '(i0)', nint(devmath_glsc2(x, x))      ! 126
  call devmath_free(x)
end program
