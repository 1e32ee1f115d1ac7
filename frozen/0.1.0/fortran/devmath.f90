!> The CPU's side of a kernel.
module slopes
  use, intrinsic :: iso_c_binding
  use devmath, only: devmath_row
  implicit none

contains

  subroutine slope(row, arguments) bind(c)
    type(devmath_row), intent(in) :: row
    type(c_ptr), intent(in) :: arguments(*)
    real(c_double), pointer :: u(:), du(:)
    integer(c_int64_t) :: i

    call c_f_pointer(arguments(1), u, [row%extents(1) + 1])
    call c_f_pointer(arguments(2), du, [row%extents(1)])
    do i = row%x_begin + 1, row%x_end
      du(i) = u(i + 1) - u(i)
    end do
  end subroutine
end module

!> A program written against the module devmath of 0.1.0. It passes arguments by keyword, to hold their names.
program uses_devmath
  use, intrinsic :: iso_c_binding, only: c_associated, c_loc
  use, intrinsic :: iso_fortran_env, only: int16, int64, real32, real64
  use devmath
  use slopes
  use transcript
  implicit none
  real(real64), parameter :: s(4) = [3.3d0, -2.1d0, 5.7d0, 0.9d0]
  real(real64), pointer :: v(:, :)
  type(devmath_mask) :: mask
  type(devmath_stream) :: stream
  integer :: ierr

  call devmath_init(backend='no-such-backend', ierr=ierr)
  call show('unknown backend', [ierr, DEVMATH_ERROR_UNKNOWN_BACKEND, min(len(devmath_error_message()), 1)])
  call devmath_init(local_rank=0)
  call devmath_set_policy(policy='warn', ierr=ierr)
  call devmath_stream_create(stream=stream, ierr=ierr)
  call devmath_alloc(a=v, ubounds=[n, 9], label='v')
  call devmath_upload(dst=v, src=reshape(samples(1, 9*n), [n, 9]))
  call devmath_mask_create(mask=mask, indices=repeats() - 1, n=n, base=0, ierr=ierr)
  call devmath_note_written(address=c_loc(v), ierr=ierr)

  call routines()
  call other_types()
  call scripts()
  call kernels()
  call arrays()
  call variables()
  call fields()

  call devmath_release(mask=mask, ierr=ierr)
  call devmath_release(stream=stream)
  call devmath_free(a=v, ierr=ierr)
  call show('end', merge(1, 0, [ierr == DEVMATH_OK, associated(v), c_associated(devmath_context()), &
                                len(devmath_version()) > 0, len(devmath_device_name()) > 0]))
  call devmath_finalize(ierr=ierr)

contains

  !> Shows the vectors that a routine may have written, and restores them.
  subroutine stored(name)
    character(*), intent(in) :: name
    real(real64) :: host(n, 3)

    call devmath_download(dst=host, src=v(:, :3))
    call show(name, [host])
    call devmath_upload(dst=v(:, :3), src=reshape(samples(1, 3*n), [n, 3]))
  end subroutine

  subroutine routines()
    type(devmath_event) :: event
    real(real64) :: h(3)

    call devmath_copy(a=v(:, 1), b=v(:, 2)); call stored('copy')
    call devmath_rzero(a=v(:, 1)); call stored('rzero')
    call devmath_rone(a=v(:, 1)); call stored('rone')
    call devmath_cfill(a=v(:, 1), s=s(1)); call stored('cfill')
    call devmath_cmult(a=v(:, 1), s=s(1)); call stored('cmult')
    call devmath_cmult2(a=v(:, 1), b=v(:, 2), s=s(1)); call stored('cmult2')
    call devmath_cdiv(a=v(:, 1), s=s(1)); call stored('cdiv')
    call devmath_cdiv2(a=v(:, 1), b=v(:, 2), s=s(1)); call stored('cdiv2')
    call devmath_cadd(a=v(:, 1), s=s(1)); call stored('cadd')
    call devmath_cadd2(a=v(:, 1), b=v(:, 2), s=s(1)); call stored('cadd2')
    call devmath_add2(a=v(:, 1), b=v(:, 2)); call stored('add2')
    call devmath_add3(a=v(:, 1), b=v(:, 2), c=v(:, 3)); call stored('add3')
    call devmath_add4(a=v(:, 1), b=v(:, 2), c=v(:, 3), d=v(:, 4)); call stored('add4')
    call devmath_sub2(a=v(:, 1), b=v(:, 2)); call stored('sub2')
    call devmath_sub3(a=v(:, 1), b=v(:, 2), c=v(:, 3)); call stored('sub3')
    call devmath_add2s1(a=v(:, 1), b=v(:, 2), s=s(1)); call stored('add2s1')
    call devmath_add2s2(a=v(:, 1), b=v(:, 2), s=s(1)); call stored('add2s2')
    call devmath_addsqr2s2(a=v(:, 1), b=v(:, 2), s=s(1)); call stored('addsqr2s2')
    call devmath_add3s2(a=v(:, 1), b=v(:, 2), c=v(:, 3), s1=s(1), s2=s(2)); call stored('add3s2')
    call devmath_add4s3(a=v(:, 1), b=v(:, 2), c=v(:, 3), d=v(:, 4), s1=s(1), s2=s(2), s3=s(3)); call stored('add4s3')
    call devmath_add5s4(a=v(:, 1), b=v(:, 2), c=v(:, 3), d=v(:, 4), e=v(:, 5), s1=s(1), s2=s(2), s3=s(3), &
      s4=s(4)); call stored('add5s4')
    call devmath_invcol1(a=v(:, 1)); call stored('invcol1')
    call devmath_invcol2(a=v(:, 1), b=v(:, 2)); call stored('invcol2')
    call devmath_invcol3(a=v(:, 1), b=v(:, 2), c=v(:, 3)); call stored('invcol3')
    call devmath_col2(a=v(:, 1), b=v(:, 2)); call stored('col2')
    call devmath_col3(a=v(:, 1), b=v(:, 2), c=v(:, 3)); call stored('col3')
    call devmath_subcol3(a=v(:, 1), b=v(:, 2), c=v(:, 3)); call stored('subcol3')
    call devmath_addcol3(a=v(:, 1), b=v(:, 2), c=v(:, 3)); call stored('addcol3')
    call devmath_addcol4(a=v(:, 1), b=v(:, 2), c=v(:, 3), d=v(:, 4)); call stored('addcol4')
    call devmath_addcol3s2(a=v(:, 1), b=v(:, 2), c=v(:, 3), s=s(1)); call stored('addcol3s2')
    call devmath_absval(a=v(:, 1)); call stored('absval')
    call devmath_pwmax2(a=v(:, 1), b=v(:, 2)); call stored('pwmax2')
    call devmath_pwmax3(a=v(:, 1), b=v(:, 2), c=v(:, 3)); call stored('pwmax3')
    call devmath_cpwmax2(a=v(:, 1), s=s(1)); call stored('cpwmax2')
    call devmath_cpwmax3(a=v(:, 1), b=v(:, 2), s=s(1)); call stored('cpwmax3')
    call devmath_pwmin2(a=v(:, 1), b=v(:, 2)); call stored('pwmin2')
    call devmath_pwmin3(a=v(:, 1), b=v(:, 2), c=v(:, 3)); call stored('pwmin3')
    call devmath_cpwmin2(a=v(:, 1), s=s(1)); call stored('cpwmin2')
    call devmath_cpwmin3(a=v(:, 1), b=v(:, 2), s=s(1)); call stored('cpwmin3')
    call devmath_vdot3(a=v(:, 1), u1=v(:, 2), u2=v(:, 3), u3=v(:, 4), v1=v(:, 5), v2=v(:, 6), v3=v(:, &
      7)); call stored('vdot3')
    call devmath_vcross(u1=v(:, 1), u2=v(:, 2), u3=v(:, 3), v1=v(:, 4), v2=v(:, 5), v3=v(:, 6), w1=v(:, 7), w2=v(:, &
      8), w3=v(:, 9)); call stored('vcross')
    call devmath_affine(a=v(:, 1), s1=s(1), s2=s(2)); call stored('affine')
    call show('vlsc3', [devmath_vlsc3(u=v(:, 1), v=v(:, 2), w=v(:, 3))])
    call show('glsum', [devmath_glsum(a=v(:, 1))])
    call show('glsc2', [devmath_glsc2(a=v(:, 1), b=v(:, 2))])
    call show('glsc3', [devmath_glsc3(a=v(:, 1), b=v(:, 2), c=v(:, 3))])
    call show('glsubnorm', [devmath_glsubnorm(a=v(:, 1), b=v(:, 2))])
    call show('glmax', [devmath_glmax(a=v(:, 1))])
    call show('glmin', [devmath_glmin(a=v(:, 1))])
    call devmath_masked_copy(a=v(:, 1), b=v(:, 2), mask=mask); call stored('masked_copy')
    call devmath_masked_gather_copy(a=v(:, 1), b=v(:, 2), mask=mask); call stored('masked_gather_copy')
    call devmath_masked_scatter_copy(a=v(:, 1), b=v(:, 2), mask=mask); call stored('masked_scatter_copy')
    call devmath_masked_scatter_add(a=v(:, 1), b=v(:, 2), mask=mask); call stored('masked_scatter_add')
    call devmath_cfill_mask(a=v(:, 1), s=s(1), mask=mask); call stored('cfill_mask')
    call devmath_cadd_mask(a=v(:, 1), s=s(1), mask=mask); call stored('cadd_mask')
    call devmath_invcol1_mask(a=v(:, 1), mask=mask); call stored('invcol1_mask')
    call devmath_col2_mask(a=v(:, 1), b=v(:, 2), mask=mask); call stored('col2_mask')
    call devmath_col3_mask(a=v(:, 1), b=v(:, 2), c=v(:, 3), mask=mask); call stored('col3_mask')
    call devmath_sub3_mask(a=v(:, 1), b=v(:, 2), c=v(:, 3), mask=mask); call stored('sub3_mask')
    call devmath_add2s2_many(y=v(:, 1), xs=v(:, 2:5), ss=s, stream=stream, ierr=ierr)
    call devmath_event_record(event=event, stream=stream, ierr=ierr)
    call devmath_event_wait(event=event)
    call devmath_event_synchronize(event=event)
    call devmath_release(event=event)
    call devmath_synchronize(stream=stream, ierr=ierr)
    call devmath_synchronize_all(ierr=ierr)
    call stored('add2s2_many')
    call devmath_glsc3_many(h=h, w=v(:, 1), vs=v(:, 2:4), c=v(:, 5))
    call show('glsc3_many', h)
    call devmath_set_sums(sums=DEVMATH_SUMS_EXACT, ierr=ierr)
    call show('exact', [devmath_glsum(v), devmath_glsc2(v(:, 1), v(:, 2), stream, ierr)])
    call devmath_set_sums(DEVMATH_SUMS_ORDERED)

    call devmath_add2(v(:, 1), v(2:, 2), ierr=ierr)
    call show('lengths', [ierr, DEVMATH_ERROR_LENGTH_MISMATCH])
    call devmath_add2(v(2:, 1), v(:n - 1, 1), ierr=ierr)
    call show('overlap', [ierr, DEVMATH_ERROR_OVERLAP])
    call devmath_rzero(v(::2, 1), ierr=ierr)
    call show('gaps', [ierr, DEVMATH_ERROR_NOT_CONTIGUOUS])
    call stored('refused')
  end subroutine

  subroutine other_types()
    complex(real32), pointer :: z(:)
    complex(real32) :: host(n)
    integer, pointer :: k(:, :, :)

    call devmath_alloc(z, [n])
    call devmath_upload(z, cmplx(samples(1, n), samples(2, n), real32))
    call devmath_affine_conj(a=z, s1=(0.3, 1.1), s2=(2.0, -0.7))
    call devmath_conjugate(a=z)
    call devmath_keep_part(a=z(:9), part=DEVMATH_IM)
    call devmath_download(host, z)
    call show('complex', [host%re, host%im, aimag(devmath_glsc2(z, z))])
    call devmath_alloc(k, [2_int64, 3_int64, 4_int64], value=2**30)
    call show('integer', [int(devmath_glsum(k)/2**20), kind(devmath_glsum(k)) - int64, devmath_glmax(k)])
  end subroutine

  subroutine scripts()
    character(*), parameter :: parameters = 'f64 *r, const f64 *w, f64 alpha, i32 k, mask m'
    type(devmath_script) :: script
    type(devmath_operand) :: operands(5)
    type(devmath_number) :: results(3)

    operands = [devmath_arg(a=v(:, 1)), devmath_arg(v(:, 2)), devmath_arg(0.3d0), devmath_arg(7), devmath_arg(mask=mask)]
    call devmath_script_create(script=script, parameters=parameters, statements='r[m] = r[m] + alpha*w/f64(k)', ierr=ierr)
    call devmath_script_run(script, operands)
    call stored('scatter')
    call devmath_release(script=script, ierr=ierr)

    call devmath_script_create(script, parameters, 'R = R - 1.5d0*alpha*w[m]; sum(r*r); sum(r /= w); sum(c64(r))')
    call devmath_script_run(script=script, arguments=operands, results=results, stream=stream, ierr=ierr)
    call show('results', [results(1)%re, results(3)%re, results(3)%im])
    call show('types', [results%dtype, int(results(2)%whole)])
    call devmath_script_run_global(script=script, arguments=operands, results=results, stream=stream, ierr=ierr)
    call show('global', [results(1)%re])

    call devmath_script_run(script, operands(:4), results, ierr=ierr)
    call show('too few arguments', [ierr])
    call devmath_script_run(script, operands, results(:2), ierr=ierr)
    call show('too few results', [ierr])
    call devmath_script_run(script, [operands(:2), devmath_arg(0.3), operands(4:)], results, ierr=ierr)
    call show('single precision', [ierr])
    call devmath_script_run(script, [devmath_arg(v(::2, 1)), operands(2:)], results, ierr=ierr)
    call show('gaps', [ierr])
    call devmath_script_create(script, parameters, 'r = (w', ierr)
    call show('malformed', [ierr])
    call stored('update')
  end subroutine

  subroutine kernels()
    type(devmath_kernel) :: kernel

    call devmath_kernel_create(kernel=kernel, on_host=slope, ierr=ierr, &
                               source='KERNEL void slope(const f64 *u, f64 *du) { du[POINT_X] = u[POINT_X + 1] - u[POINT_X]; }')
    call devmath_kernel_launch(kernel=kernel, extents=[n - 1], arguments=[devmath_arg(v(:, 2)), devmath_arg(v(2:, 1))], &
                               block=[64], stream=stream, ierr=ierr)
    call stored('kernel')
    call show('blocks', devmath_grid_blocks(extents=[100, 11], block=[16, 4], ierr=ierr))
    call devmath_release(kernel=kernel)
  end subroutine

  subroutine arrays()
    integer(int16), pointer :: a(:, :), b(:, :)
    integer(int16) :: host(3, 4)
    integer :: i

    call devmath_alloc(a=a, ubounds=[1, 5], lbounds=[-1, 2], value=7_int16, label='a', ierr=ierr)
    call devmath_alloc(b, [4, 3])
    call devmath_upload(dst=a(:, 5:2:-2), src=reshape([(int(i, int16), i=1, 6)], [2, 3]), axes=[2, 1], stream=stream, ierr=ierr)
    call devmath_copy_array(dst=b, src=a, axes=[2, 1], stream=stream, ierr=ierr)
    call devmath_download(dst=host, src=b, axes=[2, 1], stream=stream, ierr=ierr)
    call show('arrays', [lbound(a), ubound(a), int(host)])
    call devmath_copy_array(b, a, ierr=ierr)
    call show('shapes', [ierr])
  end subroutine

  subroutine variables()
    type(devmath_variable) :: a, b, part
    real(real64) :: host(n)

    call devmath_variable_create(variable=a, dtype=DEVMATH_F64, shape=[n], label='a', ierr=ierr)
    call devmath_variable_create(b, devmath_type_named(name='real', ierr=ierr), [n])
    call devmath_upload(dst=b, src=real(samples(1, n), real32))
    call devmath_copy(a=a, b=b)
    call devmath_affine(a=a, s1=0.1d0, s2=3)
    call devmath_invcol3(a=a, b=b, c=a, stream=stream, ierr=ierr)
    part = a%view(first=3, last=9, ierr=ierr)
    call devmath_rzero(a=part)
    call devmath_download(dst=host, src=a)
    call show('variable', host)
    call devmath_copy(b, a, ierr=ierr)
    call show('narrowing', [ierr, b%dtype(), int(part%shape()), devmath_type_size(dtype=DEVMATH_C64)])
    call devmath_release(variable=a)
  end subroutine

  subroutine fields()
    type(devmath_field_pool) :: pool
    type(devmath_field) :: a, b, loose
    real(real64), pointer :: flat(:)

    call devmath_field_pool_create(pool=pool, dtype=DEVMATH_F64, vertices=[17, 5, 3], width=16, &
                                   periodic=[.false., .true., .false.], ierr=ierr)
    call pool%take(field=a, direction=DEVMATH_DIR_C, ierr=ierr)
    call pool%take(b, DEVMATH_DIR_Y)
    call b%fill(value=1d0, stream=stream, ierr=ierr)
    call a%get_data(data=flat, ierr=ierr)
    call devmath_upload(flat, samples(1, size(flat)))
    call a%set_data_loc(location=DEVMATH_CELL, ierr=ierr)
    call devmath_field_reorder(dst=b, src=a, stream=stream, ierr=ierr)
    call show('field', [devmath_field_sum(a=b), devmath_field_dot(a=b, b=b), devmath_field_max(a=b), devmath_field_min(a=b)])
    call devmath_field_create(field=loose, dtype=DEVMATH_F32, capacity=24, direction=DEVMATH_DIR_X, ierr=ierr)
    call loose%set_shape(extents=[2, 3, 4], ierr=ierr)
    call show('layout', [b%id(), b%direction(), b%data_loc(), b%get_shape(), loose%get_shape()])
    call devmath_release(field=a)
    call devmath_release(field_pool=pool)
  end subroutine
end program
