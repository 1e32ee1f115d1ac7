module host_kernels
  use, intrinsic :: iso_c_binding
  use devmath
  implicit none
contains
  subroutine outer(row, arguments) bind(c)
    type(devmath_row), intent(in) :: row
    type(c_ptr), intent(in) :: arguments(*)
    real(c_float), pointer :: a(:, :), x(:), scale

    call c_f_pointer(arguments(1), a, row%extents(:2))
    call c_f_pointer(arguments(2), x, row%extents(:1))
    call c_f_pointer(arguments(3), scale)
    a(row%x_begin + 1:row%x_end, row%y + 1) = scale*x(row%x_begin + 1:row%x_end)*x(row%y + 1)
  end subroutine
end module

!> All of the module devmath but its named routines. With an argument it makes a mistake without `ierr`.
program devmath_test
  use, intrinsic :: iso_fortran_env, only: error_unit, int8, int32, int64, real32, real64
  use, intrinsic :: iso_c_binding, only: c_loc, c_ptr, c_size_t
  use checks
  use devmath
  use host_kernels
  implicit none
  real(real64), pointer :: unchecked(:)
  integer :: ierr

  if (command_argument_count() > 0) then
    call devmath_alloc(unchecked, [4])
    ! It must not hang inside a write statement.
    write (error_unit, *) devmath_glsc2(unchecked(:2), unchecked)
    print '(a)', 'NOT STOPPED'
  end if
  call devmath_init('cudda', ierr=ierr)
  call refused(DEVMATH_ERROR_UNKNOWN_BACKEND, '"cudda"')
  call devmath_init()
  call check(index(devmath_device_name(), ':0 (') > 1 .and. index(devmath_version(), '.') > 1, 'the names')
  call test_arrays()
  call test_temporaries()
  call test_mistakes()
  call test_streams_and_sums()
  call test_variables()
  call test_fields()
  call test_programs()
  call test_kernel_from_source()
  call test_adoption()
  call devmath_finalize()
  print '(a)', 'the module devmath passes'

contains

  subroutine refused(code, words)
    integer, intent(in) :: code
    character(*), intent(in) :: words

    call check(ierr == code .and. index(devmath_error_message(), words) > 0, words // ' in ' // devmath_error_message())
  end subroutine

  subroutine test_arrays()
    integer(int8), pointer :: a(:, :, :), b(:, :, :), empty(:, :)
    complex(real64), pointer :: z(:)
    complex(real64) :: numbers(2)
    integer(int8) :: host(2, 3, 5), turned(5, 2, 3), face(3, 2)
    integer :: i

    host = reshape([(int(i, int8), i=1, 30)], shape(host))
    call devmath_alloc(a, [0, 4, 4], lbounds=[-1, 2, 0], value=7_int8, label='cube')
    call devmath_alloc(b, shape(turned, int64))
    call check(all(lbound(a) == [-1, 2, 0]) .and. all(ubound(a) == [0, 4, 4]), 'the bounds')
    call check_same(devmath_glsum(a), 210_int64, 'the initial value')
    call devmath_upload(a, host)
    call devmath_copy_array(b, a, axes=[3, 1, 2])
    call devmath_download(turned, b)
    call check(all(turned == reshape(host, shape(turned), order=[2, 3, 1])), 'a permutation')
    call devmath_download(face(3:1:-1, :), a(:, 3, ::2), axes=[2, 1])
    call check(all(face(3:1:-1, :) == transpose(host(:, 2, ::2))), 'a section into a reversed one')
    call devmath_alloc(empty, [3, 0])
    call check(associated(empty) .and. devmath_glsum(empty) == 0, 'an empty array')

    call devmath_alloc(z, [2], value=(1.0_real64, 2.0_real64))
    call devmath_affine_conj(z, (0.0_real64, 1.0_real64), (1.0_real64, 0.0_real64))
    call devmath_conjugate(z(:1))
    call devmath_keep_part(z(2:), DEVMATH_IM)
    call devmath_download(numbers, z)
    call check(all(numbers == [(3, -1), (1, 0)]), 'the complex routines')
    call devmath_free(a)
    call devmath_free(b)
    call devmath_free(empty)
    call devmath_free(z)
    call devmath_free(z)
    call check(.not. associated(z), 'free nulls the pointer')
  end subroutine

  !> A compiler numbers and lays out its temporaries as it likes.
  subroutine test_temporaries()
    type :: point
      real(real64) :: x, y
    end type
    type(point), target :: points(2, 3)
    real(real64), pointer :: a(:, :), component(:, :)
    real(real64) :: host(2, 3), found(2, 3)
    integer :: i

    host = reshape([(i, i=1, 6)], shape(host))
    call devmath_alloc(a, shape(host))
    call devmath_upload(a, 2*host)
    call devmath_upload(a(:, 1), [(real(i, real64), i=8, 9)])
    call devmath_upload(a(2, :), host(1, [3, 1, 2]))
    points = point(-1, 0)
    call devmath_download(points%y, a)
    call check(all(pack(points%y, .true.) == [8, 5, 6, 1, 10, 3]) .and. all(points%x == -1), 'expressions and components')
    component => points%y
    component = host
    call devmath_upload(a, component)
    call devmath_download(found, a)
    call check(all(found == host), 'a pointer to a component')
    call devmath_upload(a, transpose(reshape(host, [3, 2])))
    call devmath_download(found, a)
    call check(all(pack(found, .true.) == [1, 4, 2, 5, 3, 6]), 'a transposed expression')
    call devmath_free(a)
  end subroutine

  subroutine test_mistakes()
    real(real64), pointer :: a(:, :), part(:, :), stale(:)
    real(real64) :: host(3, 2), h(3)
    type(devmath_mask) :: mask

    call devmath_alloc(a, [3], ierr=ierr); call refused(DEVMATH_ERROR_LENGTH_MISMATCH, 'rank 2')
    call devmath_alloc(a, [2_int64**40, 2_int64**40], ierr=ierr); call refused(DEVMATH_ERROR_OUT_OF_MEMORY, 'overflows')
    call devmath_alloc(a, [3, 2], value=1.0_real64)
    host = 5
    call devmath_add2(a(:, 1), a(:2, 2), ierr=ierr); call refused(DEVMATH_ERROR_LENGTH_MISMATCH, '`b` has the shape [2]')
    call devmath_add2(a, host, ierr=ierr); call refused(DEVMATH_ERROR_NOT_REGISTERED, '`b`')
    call devmath_upload(a, host(:2, :), ierr=ierr); call refused(DEVMATH_ERROR_LENGTH_MISMATCH, 'shape')
    call devmath_upload(a, host, axes=[0, 1], ierr=ierr); call refused(DEVMATH_ERROR_INVALID_ARGUMENT, '1 to 2')
    call devmath_glsc3_many(h, a(:, 1), a, a(:, 1), ierr=ierr); call refused(DEVMATH_ERROR_NOT_REGISTERED, '`vs[2]`')
    call devmath_mask_create(mask, [1, 7], 6, ierr=ierr); call refused(DEVMATH_ERROR_OUT_OF_RANGE, 'is 7')
    call devmath_cfill_mask(a, 0.0_real64, mask, ierr=ierr); call refused(DEVMATH_ERROR_INVALID_ARGUMENT, 'mask is null')
    part => a(:, :1)
    call devmath_free(part, ierr); call refused(DEVMATH_ERROR_NOT_REGISTERED, 'only a part')
    call check_same(devmath_glsum(a), 6.0_real64, 'mistakes change nothing')
    stale => a(:, 1)
    call devmath_free(a)
    call devmath_rzero(stale, ierr=ierr); call refused(DEVMATH_ERROR_NOT_REGISTERED, 'freed')
    call devmath_free(stale, ierr); call refused(DEVMATH_ERROR_NOT_REGISTERED, 'freed')
  end subroutine

  subroutine test_streams_and_sums()
    real(real64), pointer :: x(:)
    type(devmath_stream) :: side
    type(devmath_event) :: event

    call devmath_alloc(x, [5])
    call devmath_stream_create(side)
    call devmath_event_wait(event)
    call devmath_upload(x, [1e100_real64, 0.0_real64, -1e100_real64, 1e50_real64, -1e50_real64], stream=side)
    call devmath_cadd(x(2:2), 1.0_real64, stream=side)
    call devmath_event_record(event, side)
    call devmath_event_wait(event)
    call devmath_event_synchronize(event)
    call devmath_synchronize(side)
    call devmath_synchronize_all()
    call devmath_synchronize_device()
    call devmath_set_sums(DEVMATH_SUMS_EXACT)
    call devmath_finalize()
    call devmath_init()
    call check_same(devmath_glsum(x, stream=side), 1.0_real64, 'an exact sum')
    call devmath_set_sums(DEVMATH_SUMS_ORDERED)
    call check(devmath_glsum(x) /= 1, 'an ordered sum')
    call devmath_release(side)
    call devmath_rzero(x, side, ierr); call refused(DEVMATH_ERROR_INVALID_ARGUMENT, 'null')
    call devmath_release(event)
    call devmath_free(x)
  end subroutine

  subroutine test_variables()
    type(devmath_variable) :: n, x, z, tail
    complex(real32) :: found(2)
    real(real64) :: wrong(2)

    call devmath_variable_create(n, devmath_type_named('integer'), [2])
    call devmath_variable_create(x, DEVMATH_F32, [2])
    call devmath_variable_create(z, devmath_type_named('c'), [2], label='z')
    call check(z%dtype() == DEVMATH_C32 .and. devmath_type_size(z%dtype()) == 8 .and. all(z%shape() == [2]), 'a variable')
    call devmath_upload(n, [3_int32, 4_int32])
    call devmath_upload(x, [0.5, 2.0])
    call devmath_col3(z, n, x)
    call devmath_add3(z, z, n)
    call devmath_sub3(z, z, x)
    call devmath_invcol3(z, z, x)
    call devmath_affine_conj(z, (0.0, 1.0), 1)
    call devmath_conjugate(z)
    call devmath_download(found, z)
    call check(all(found == [(1, -8), (1, -5)]), 'mixed types')
    call devmath_keep_part(z, DEVMATH_IM)
    call devmath_affine(z, 2, 1)
    tail = z%view(2, 2)
    call devmath_rzero(tail)
    call devmath_release(tail)
    call devmath_download(found, z)
    call check(all(found == [-15, 0]), 'a view')
    call devmath_copy(z, n)
    call devmath_download(found, z)
    call check(all(found == [3, 4]), 'a widening copy')

    call devmath_copy(n, x, ierr=ierr); call refused(DEVMATH_ERROR_TYPE_MISMATCH, 'narrowed')
    call devmath_affine(n, 0.5, 1, ierr=ierr); call refused(DEVMATH_ERROR_TYPE_MISMATCH, '`s1`')
    call devmath_conjugate(x, ierr=ierr); call refused(DEVMATH_ERROR_TYPE_MISMATCH, 'c32, c64')
    call devmath_download(wrong, x, ierr=ierr); call refused(DEVMATH_ERROR_TYPE_MISMATCH, 'f32')
    tail = z%view(2, 3, ierr); call refused(DEVMATH_ERROR_OUT_OF_RANGE, '(2, 3)')
    call devmath_release(n)
    call devmath_release(x)
    call devmath_release(z)
  end subroutine

  subroutine test_fields()
    type(devmath_field_pool) :: pool
    type(devmath_field) :: u, v, alone
    real(real32), pointer :: points(:, :, :), flat(:)
    real(real32) :: host(17, 5, 3), corner(1)

    call devmath_field_pool_create(pool, DEVMATH_F32, [17, 5, 3], 16)
    call pool%take(u, DEVMATH_DIR_C)
    call pool%take(v, DEVMATH_DIR_X)
    call check(v%id() == 2 .and. v%direction() == DEVMATH_DIR_X .and. all(v%get_shape() == [16, 32, 3]), 'a field')
    call u%fill(1e30)
    call u%set_data_loc(DEVMATH_VERT)
    call u%get_data(points)
    host = 1
    host(2, 1, 1) = -3
    call devmath_upload(points(:17, :5, :), host)
    call devmath_field_reorder(v, u)
    call check(v%data_loc() == DEVMATH_VERT, 'the location')
    call check_same([devmath_field_sum(v), devmath_field_dot(v, v), devmath_field_max(v), devmath_field_min(v)], &
                    real([251, 263, 1, -3], real64), 'reductions skip the padding')
    call v%get_data(flat)
    call devmath_download(corner, flat(17:17))
    call check_same(corner, [-3.0], 'the layout')
    call u%fill(1.0_real64, ierr=ierr); call refused(DEVMATH_ERROR_TYPE_MISMATCH, 'other kind')

    call devmath_field_create(alone, DEVMATH_F64, 10, DEVMATH_DIR_Z)
    call check(all(alone%get_shape() == -1), 'an unset shape')
    call alone%set_shape([2, 5, 1])
    call alone%set_shape([2, 2, 3], ierr); call refused(DEVMATH_ERROR_OUT_OF_RANGE, 'capacity')
    call check(all(alone%get_shape() == [2, 5, 1]), 'a shape')
    call devmath_release(alone)
    call devmath_release(u)
    call devmath_release(v)
    call devmath_release(pool)
  end subroutine

  subroutine test_kernel_from_source()
    character(*), parameter :: source = 'KERNEL void other(T *x) {}' // &
      'KERNEL void reverse(T *to, const T *from) { SHARED T tile[N];' // &
      '  EACH_THREAD { tile[THREAD] = from[POINT_X]; }' // &
      '  EACH_THREAD { to[POINT_X] = SCALE * exp_f64(0) * tile[N - 1 - THREAD]; } }'
    real(real64), pointer :: x(:)
    real(real64) :: found(4)
    type(devmath_kernel) :: kernel
    type(devmath_constant) :: constants(3)

    call devmath_alloc(x, [4])
    call devmath_upload(x, [1d0, 2d0, 3d0, 4d0])
    constants = [devmath_constant('N  ', 2), devmath_constant('SCALE', 0.1d0), devmath_type_constant('T', DEVMATH_F64)]
    call devmath_kernel_create(kernel, source, name='reverse ', constants=constants)
    call devmath_kernel_prepare(kernel, [4], block=[2])
    call devmath_kernel_launch(kernel, [4], [devmath_arg(c_loc(x), DEVMATH_F64, 4), devmath_arg(x)], block=[2])
    call devmath_kernel_launch(kernel, [4], [devmath_arg(c_loc(x), DEVMATH_F64, 4000), devmath_arg(x)], ierr=ierr)
    call refused(DEVMATH_ERROR_OUT_OF_RANGE, '32000 bytes')
    call devmath_download(found, x)
    call check_same(found, 0.1d0*[2d0, 1d0, 4d0, 3d0], 'a kernel in phases')
    call devmath_release(kernel)
    call devmath_free(x)
  end subroutine

  subroutine test_programs()
    character(*), parameter :: source = 'KERNEL void outer(f32 *a, const f32 *x, f32 scale) {' // &
                               '  a[POINT_X + EXTENT_X * POINT_Y] = scale * x[POINT_X] * x[POINT_Y]; }'
    real(real32), pointer :: a(:, :), x(:)
    real(real32) :: found(3, 2)
    type(devmath_kernel) :: kernel
    type(devmath_script) :: script
    type(devmath_mask) :: mask
    type(devmath_number) :: results(2)

    call devmath_alloc(a, [3, 2])
    call devmath_alloc(x, [3])
    call devmath_upload(x, [1.0, 2.0, 4.0])
    call devmath_kernel_create(kernel, source, outer)
    call devmath_kernel_launch(kernel, shape(a), [devmath_arg(a), devmath_arg(x), devmath_arg(0.5)])
    call devmath_download(found, a)
    call check_same(pack(found, .true.), [0.5, 1.0, 2.0, 1.0, 2.0, 4.0], 'a kernel')
    call check(all(devmath_grid_blocks([100, 20]) == [4, 3]) .and. all(devmath_grid_blocks([9], [4]) == [3]), 'blocks')
    call devmath_kernel_launch(kernel, [1], [devmath_arg(a), devmath_arg(x), devmath_arg(1_int32)], ierr=ierr)
    call refused(DEVMATH_ERROR_TYPE_MISMATCH, '`scale` must be a scalar of f32')
    call devmath_kernel_launch(kernel, [1], [devmath_arg(a), devmath_arg(x(::2)), devmath_arg(0.5)], ierr=ierr)
    call refused(DEVMATH_ERROR_NOT_CONTIGUOUS, 'argument 2')

    call devmath_mask_create(mask, [6, 6, 1], size(a))
    call devmath_script_create(script, 'f32 *X, const f32 *a, f32 s, mask m', 'x = x + s*a[m]; sum(x); max(index())')
    call devmath_script_run(script, [devmath_arg(x), devmath_arg(a), devmath_arg(2.0), devmath_arg(mask)], results)
    call check(results(1)%re == 24 .and. results(2)%whole == 2, 'a script')
    call check(all(results%dtype == [DEVMATH_F32, DEVMATH_I64]), 'the types of its results')
    call devmath_release(mask)
    call devmath_release(script)
    call devmath_release(kernel)
    call devmath_free(a)
    call devmath_free(x)
  end subroutine

  subroutine test_adoption()
    real(real32), target :: own(3)
    type(c_ptr) :: address

    own = [1, 2, 3]
    address = c_loc(own)
    call devmath_init('host')
    call check(devmath_is_host_memory(), 'a second device')
    call devmath_adopt(address, 12_c_size_t)
    call devmath_cmult(own, 2.0)
    call devmath_note_written(address)
    call devmath_free(address)
    call check_same(own, [2.0, 4.0, 6.0], 'adopted memory')
  end subroutine
end program
