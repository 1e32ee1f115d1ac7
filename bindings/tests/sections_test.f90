!> Routines and scripts on sections, beside Fortran's own array syntax on copies that the host keeps.
program sections_test
  use, intrinsic :: iso_c_binding, only: c_associated, c_loc, c_ptr
  use, intrinsic :: iso_fortran_env, only: compiler_version, int64, real32, real64
  use checks
  use devmath
  implicit none
  integer, parameter :: nx = 6, ny = 4, nz = 3
  real(real64), parameter :: s = 0.3_real64
  !> Each has a layer of guard cells, and every check compares all of `u` with its copy `hu`.
  real(real64), pointer, contiguous :: u(:, :, :), v(:, :, :), dy(:)
  real(real64) :: hu(0:nx + 1, 0:ny + 1, 0:nz + 1), hv(0:nx + 1, 0:ny + 1, 0:nz + 1), hdy(ny)
  !> `dy` along the second of three axes.
  real(real64), pointer, contiguous :: along_y(:, :, :)
  integer :: ierr

  hu = reshape(ordinary_values(size(hu), 1), shape(hu))
  hv = reshape(ordinary_values(size(hv), 2), shape(hv))
  hdy = ordinary_values(ny, 3)
  call devmath_alloc(u, ubound(hu), lbound(hu))
  call devmath_alloc(v, ubound(hv), lbound(hv))
  call devmath_alloc(dy, [ny])
  call devmath_upload(u, hu)
  call devmath_upload(v, hv)
  call devmath_upload(dy, hdy)
  along_y(1:1, 1:ny, 1:1) => dy

  call test_routines()
  call test_many()
  call test_masks()
  call test_pairing_by_position()
  call test_refusals()
  call test_components()
  call test_stencil()
  call test_axes()
  call test_contiguous_dummies()
  call devmath_free(u)
  call devmath_free(v)
  call devmath_free(dy)
  print '(a)', 'the sections pass'

contains

  subroutine agrees(name)
    character(*), intent(in) :: name
    real(real64) :: found(0:nx + 1, 0:ny + 1, 0:nz + 1)

    call devmath_download(found, u)
    call check_same([found], [hu], name)
  end subroutine

  subroutine refused(code, words, more)
    integer, intent(in) :: code
    character(*), intent(in) :: words, more

    call check(ierr == code .and. index(devmath_error_message(), words) > 0 .and. index(devmath_error_message(), more) > 0, &
               words // ' and ' // more // ' in ' // devmath_error_message())
  end subroutine

  subroutine test_routines()
    integer :: j

    call devmath_cfill(u(1, :, :), 1d0)
    hu(1, :, :) = 1
    call agrees('a face')
    call devmath_add2s2(u(nx:1:-2, 1:ny, 1:nz), v(1:3, ny:1:-1, 2:), s)
    hu(nx:1:-2, 1:ny, 1:nz) = hu(nx:1:-2, 1:ny, 1:nz) + s*hv(1:3, ny:1:-1, 2:)
    call agrees('steps and reversed axes')
    call devmath_add2s2(u(1:nx:2, 1:ny, 1:nz), u(2:nx:2, 1:ny, 1:nz), s)
    hu(1:nx:2, 1:ny, 1:nz) = hu(1:nx:2, 1:ny, 1:nz) + s*hu(2:nx:2, 1:ny, 1:nz)
    call agrees('red cells from black ones')
    call devmath_add2s2(u(1:nx, 1:ny, 1:nz), along_y, s)
    do j = 1, ny
      hu(1:nx, j, 1:nz) = hu(1:nx, j, 1:nz) + s*hdy(j)
    end do
    call agrees('a vector along an axis')
    call devmath_copy(u(0, :, :), u(nx, :, :))
    hu(0, :, :) = hu(nx, :, :)
    call agrees('ghost cells')
    call devmath_add2s2(u(2:1, 1:ny, 1:nz), along_y, s)
    call agrees('an empty section')
    call check_same(devmath_glsc2(u(nx:1:-1, 1:ny, 2), v(1:nx, 2, 1:ny)), ordered_sum([hu(nx:1:-1, 1:ny, 2)*hv(1:nx, 2, 1:ny)]), &
                    'a sum in array element order')
  end subroutine

  subroutine test_many()
    real(real64) :: h(1)

    call devmath_add2s2_many(u(1:nx, 1:ny, 1), v(1:nx, 1:ny, 3:1:-2), [s, -2*s])
    hu(1:nx, 1:ny, 1) = hu(1:nx, 1:ny, 1) + (hv(1:nx, 1:ny, 3)*s + hv(1:nx, 1:ny, 1)*(-2*s))
    call agrees('add2s2_many')
    call devmath_glsc3_many(h, u(2, 1:ny, 1), v(3, 1:ny, 2:), dy)
    call check_same(h, [ordered_sum((hu(2, 1:ny, 1)*hv(3, 1:ny, 2))*hdy)], 'glsc3_many')
  end subroutine

  subroutine test_masks()
    type(devmath_mask) :: mask

    call devmath_mask_create(mask, [4, 1, 4], ny)
    call devmath_masked_gather_copy(u(3, 2, nz:1:-1), dy, mask)
    hu(3, 2, nz:1:-1) = hdy([4, 1, 4])
    call devmath_cfill_mask(u(3, 1:ny, 1), s, mask, ierr=ierr)
    call refused(DEVMATH_ERROR_NOT_CONTIGUOUS, '`a`', 'copy the section')
    call agrees('a gather into a section')
    call devmath_release(mask)
  end subroutine

  !> Neither an array under a mask nor a device scalar has to be of the others' size.
  subroutine test_pairing_by_position()
    real(real64), pointer, contiguous :: a(:, :), b(:, :)
    real(real64) :: found(2, 3)
    type(devmath_script) :: script
    type(devmath_mask) :: mask
    integer, parameter :: indices(6) = [1, 4, 2, 2, 3, 1]

    call devmath_alloc(a, [2, 3])
    call devmath_alloc(b, [3, 2])
    call devmath_upload(b, hv(:2, :1, 0))
    call devmath_copy(a, b)
    call devmath_mask_create(mask, indices, ny)
    call devmath_script_create(script, 'f64 *a, const f64 *b, const f64 *dy, const f64 &t, mask m', 'a = a*b + t*dy[m]')
    call devmath_script_run(script, [devmath_arg(a), devmath_arg(b), devmath_arg(dy), devmath_arg(v(2:2, 1, 1)), devmath_arg(mask)])
    call devmath_download(found, a)
    call check_same([found], [hv(:2, :1, 0)*hv(:2, :1, 0)] + hv(2, 1, 1)*hdy(indices), 'contiguous arrays of two shapes')
    call devmath_release(script)
    call devmath_release(mask)
    call devmath_free(a)
    call devmath_free(b)
  end subroutine

  subroutine test_refusals()
    call devmath_add2(u(1:3, 1:2, 1), v(1:2, 1:3, 1), ierr=ierr)
    call refused(DEVMATH_ERROR_LENGTH_MISMATCH, '[3, 2]', '[2, 3]')
    call devmath_add2(u(1:nx, 1:ny, 1:nz), dy, ierr=ierr)
    call refused(DEVMATH_ERROR_LENGTH_MISMATCH, '[6, 4, 3]', '[4]')
    call devmath_add2(u(1:1, 1:ny, 1), v(1:nx, 1:ny, 1), ierr=ierr)
    call refused(DEVMATH_ERROR_LENGTH_MISMATCH, '[1, 4]', '[6, 4]')
    call devmath_add2(u(1:nx, 1:ny, 0), u(2:nx + 1, 1:ny, 0), ierr=ierr)
    call refused(DEVMATH_ERROR_OVERLAP, 'from element 9 ', 'from element 10 ')
    call devmath_add2(u(1:nx, 1:ny, 1), hv(nx:1:-1, 1:ny, 1), ierr=ierr)
    call refused(DEVMATH_ERROR_NOT_REGISTERED, '`b`', '`pointer, contiguous`')
    call agrees('refusals change nothing')
  end subroutine

  !> A step of one and a half elements must not pass for a broadcast.
  subroutine test_components()
    use, intrinsic :: iso_c_binding, only: c_f_pointer, c_float, c_float_complex
    type, bind(c) :: record
      complex(c_float_complex) :: z
      real(c_float) :: weight
    end type
    type(record), pointer :: records(:)
    complex(real32), pointer :: z(:), component(:)
    complex(real32) :: found(3)

    call devmath_alloc(z, [3], value=(1.0, 2.0))
    call c_f_pointer(c_loc(v), records, [3])
    component => records%z
    if (index(compiler_version(), 'GCC') == 0) then
      call devmath_copy(z, component, ierr=ierr)
      call refused(DEVMATH_ERROR_NOT_CONTIGUOUS, '`b`', 'no whole number')
    else if (devmath_is_host_memory()) then
      ! gfortran passes a copy of the component.
      call devmath_copy(z, component, ierr=ierr)
      call refused(DEVMATH_ERROR_NOT_REGISTERED, '`b`', 'a copy that the compiler has made')
    end if
    call devmath_keep_part(z(::2), DEVMATH_IM)
    call devmath_download(found, z)
    call check(all(found == [(2, 0), (1, 2), (2, 0)]), 'keep_part')
    call devmath_free(z)
  end subroutine

  function stencil_operands(offset) result(operands)
    integer, intent(in) :: offset
    type(devmath_operand) :: operands(4)

    operands = [devmath_arg(u(1:nx, 1:ny, 1:nz)), devmath_arg(v(1:nx, 1 + offset:ny + offset, 1:nz)), &
                devmath_arg(v(1:nx, 1:ny, 1:nz)), devmath_arg(along_y)]
  end function

  !> The operands outlast the calls that made them.
  subroutine test_stencil()
    type(devmath_script) :: script
    type(devmath_operand) :: forward(4), backward(4)
    type(devmath_pending) :: pending
    integer :: i, j

    call devmath_script_create(script, 'f64 *u, const f64 *next, const f64 *v, const f64 *dy', &
                               'u = u + (next - v)/dy + f64(index(dim=2))')
    forward = stencil_operands(1)
    backward = stencil_operands(-1)
    call devmath_script_run(script, forward)
    call devmath_script_start(script, backward, pending)
    call devmath_wait(pending)
    do i = 1, -1, -2
      do j = 1, ny
        hu(1:nx, j, 1:nz) = (hu(1:nx, j, 1:nz) + (hv(1:nx, j + i, 1:nz) - hv(1:nx, j, 1:nz))/hdy(j)) + (j - 1)
      end do
    end do
    call agrees('a stencil with an index')
    call devmath_release(script)
  end subroutine

  subroutine test_axes()
    type(devmath_script) :: script
    type(devmath_number) :: results(1)
    integer :: j

    call devmath_script_create(script, 'f64 *p, const f64 *v, const f64 *dy', 'p = sum(v*dy, dim=[1, 3])')
    call devmath_script_run(script, [devmath_arg(u(2, ny:1:-1, 1)), devmath_arg(v(1:nx, 1:ny, 1:nz)), devmath_arg(along_y)])
    hu(2, ny:1:-1, 1) = [(ordered_sum([hv(1:nx, j, 1:nz)*hdy(j)]), j=1, ny)]
    call devmath_script_run(script, [devmath_arg(u(2, :, 1)), devmath_arg(v(1:nx, 1:ny, 1:nz)), devmath_arg(along_y)], ierr=ierr)
    call refused(DEVMATH_ERROR_LENGTH_MISMATCH, 'the shape [6]', 'gives [4]')
    call agrees('a sum along two axes')
    call devmath_release(script)

    ! Here all are contiguous and of one size, and the shape still counts.
    call devmath_script_create(script, 'f64 *u', 'u = u*f64(index(dim=2))')
    call devmath_script_run(script, [devmath_arg(u(:, :, 2))])
    hu(:, :, 2) = hu(:, :, 2)*spread([(j, j=0, ny + 1)], 1, nx + 2)
    call agrees('an index in a contiguous array')
    call devmath_release(script)

    call devmath_cfill(u(5, 1:2, 2:3), -99d0)
    hu(5, 1:2, 2:3) = -99
    call devmath_script_create(script, 'const f64 *u', 'argmax(abs(u))')
    call devmath_script_run(script, [devmath_arg(u(nx:1:-1, 1:ny, 1:nz))], results)
    call check_same(results(1)%whole, maxloc([abs(hu(nx:1:-1, 1:ny, 1:nz))], 1, kind=int64) - 1, 'the first of four maxima')
    call devmath_release(script)
  end subroutine

  !> No compiler may copy an array that is declared as the manual says.
  subroutine test_contiguous_dummies()
    type :: state
      real(real64), pointer, contiguous :: pinned(:, :)
    end type
    type(state) :: own

    call double_contiguous(u, c_loc(u))
    call double_contiguous(u(:, :, 1:nz), c_loc(u(0, 0, 1)))
    call double_explicit(u(:, :, 0), c_loc(u))
    hu(:, :, :nz) = 4*hu(:, :, :nz)
    hu(:, :, nz + 1) = 2*hu(:, :, nz + 1)
    call agrees('contiguous and explicit-shape dummies')
    call devmath_alloc_pinned(own%pinned, [nx + 2, ny + 2])
    call devmath_download(own%pinned, u(:, :, 1))
    call check_same([own%pinned], [hu(:, :, 1)], 'a contiguous pinned array')
    call devmath_free(own%pinned)
  end subroutine

  subroutine double_contiguous(a, address)
    real(real64), intent(inout), contiguous, target :: a(:, :, :)
    type(c_ptr), intent(in) :: address

    call check(c_associated(c_loc(a), address), 'a contiguous dummy is no copy')
    call devmath_cmult(a, 2d0)
  end subroutine

  subroutine double_explicit(a, address)
    real(real64), intent(inout), target :: a(nx + 2, ny + 2)
    type(c_ptr), intent(in) :: address

    call check(c_associated(c_loc(a), address), 'an explicit-shape dummy is no copy')
    call devmath_cmult(a, 2d0)
  end subroutine
end program
