!> A program written against the Neko modules of 0.1.0, in f64. It passes arguments by keyword, to hold their names.
program uses_neko
  use, intrinsic :: iso_fortran_env, only: real64
  use device
  use device_math
  use device_math_ext
  use transcript
  implicit none
  real(real64), parameter :: s(4) = [3.3d0, -2.1d0, 5.7d0, 0.9d0]
  real(real64), target :: host(n, 9)
  type(c_ptr), target :: v(9)
  integer :: k

  call device_init()
  v = c_null_ptr
  do k = 1, 9
    host(:, k) = samples(k, n)
    call device_map(x=host(:, k), x_d=v(k), n=n)
    call device_memcpy(x=host(:, k), x_d=v(k), n=n, dir=HOST_TO_DEVICE, sync=.false.)
  end do

  call routines()
  call masks()
  call tables_and_streams()
  call pairings()

  call device_finalize()

contains

  !> Shows the vectors that a routine may have written, and restores them.
  subroutine stored(name)
    character(*), intent(in) :: name
    real(real64) :: now(n, 3)
    integer :: j

    do j = 1, 3
      call device_memcpy(now(:, j), v(j), n, DEVICE_TO_HOST, .true.)
      call device_memcpy(host(:, j), v(j), n, HOST_TO_DEVICE, .true.)
    end do
    call show(name, [now])
  end subroutine

  subroutine routines()
    call device_copy(a_d=v(1), b_d=v(2), n=n); call stored('copy')
    call device_rzero(a_d=v(1), n=n); call stored('rzero')
    call device_rone(a_d=v(1), n=n); call stored('rone')
    call device_cfill(a_d=v(1), c=s(1), n=n); call stored('cfill')
    call device_cmult(a_d=v(1), c=s(1), n=n); call stored('cmult')
    call device_cmult2(a_d=v(1), b_d=v(2), c=s(1), n=n); call stored('cmult2')
    call device_cdiv(a_d=v(1), c=s(1), n=n); call stored('cdiv')
    call device_cdiv2(a_d=v(1), b_d=v(2), c=s(1), n=n); call stored('cdiv2')
    call device_cadd(a_d=v(1), c=s(1), n=n); call stored('cadd')
    call device_cadd2(a_d=v(1), b_d=v(2), c=s(1), n=n); call stored('cadd2')
    call device_add2(a_d=v(1), b_d=v(2), n=n); call stored('add2')
    call device_add3(a_d=v(1), b_d=v(2), c_d=v(3), n=n); call stored('add3')
    call device_add4(a_d=v(1), b_d=v(2), c_d=v(3), d_d=v(4), n=n); call stored('add4')
    call device_sub2(a_d=v(1), b_d=v(2), n=n); call stored('sub2')
    call device_sub3(a_d=v(1), b_d=v(2), c_d=v(3), n=n); call stored('sub3')
    call device_add2s1(a_d=v(1), b_d=v(2), c1=s(1), n=n); call stored('add2s1')
    call device_add2s2(a_d=v(1), b_d=v(2), c1=s(1), n=n); call stored('add2s2')
    call device_addsqr2s2(a_d=v(1), b_d=v(2), c1=s(1), n=n); call stored('addsqr2s2')
    call device_add3s2(a_d=v(1), b_d=v(2), c_d=v(3), c1=s(1), c2=s(2), n=n); call stored('add3s2')
    call device_add4s3(a_d=v(1), b_d=v(2), c_d=v(3), d_d=v(4), c1=s(1), c2=s(2), c3=s(3), n=n); call stored('add4s3')
    call device_add5s4(a_d=v(1), b_d=v(2), c_d=v(3), d_d=v(4), e_d=v(5), c1=s(1), c2=s(2), c3=s(3), c4=s(4), &
      n=n); call stored('add5s4')
    call device_invcol1(a_d=v(1), n=n); call stored('invcol1')
    call device_invcol2(a_d=v(1), b_d=v(2), n=n); call stored('invcol2')
    call device_invcol3(a_d=v(1), b_d=v(2), c_d=v(3), n=n); call stored('invcol3')
    call device_col2(a_d=v(1), b_d=v(2), n=n); call stored('col2')
    call device_col3(a_d=v(1), b_d=v(2), c_d=v(3), n=n); call stored('col3')
    call device_subcol3(a_d=v(1), b_d=v(2), c_d=v(3), n=n); call stored('subcol3')
    call device_addcol3(a_d=v(1), b_d=v(2), c_d=v(3), n=n); call stored('addcol3')
    call device_addcol4(a_d=v(1), b_d=v(2), c_d=v(3), d_d=v(4), n=n); call stored('addcol4')
    call device_addcol3s2(a_d=v(1), b_d=v(2), c_d=v(3), s=s(1), n=n); call stored('addcol3s2')
    call device_absval(a_d=v(1), n=n); call stored('absval')
    call device_pwmax2(a_d=v(1), b_d=v(2), n=n); call stored('pwmax2')
    call device_pwmax3(a_d=v(1), b_d=v(2), c_d=v(3), n=n); call stored('pwmax3')
    call device_cpwmax2(a_d=v(1), c=s(1), n=n); call stored('cpwmax2')
    call device_cpwmax3(a_d=v(1), b_d=v(2), c=s(1), n=n); call stored('cpwmax3')
    call device_pwmin2(a_d=v(1), b_d=v(2), n=n); call stored('pwmin2')
    call device_pwmin3(a_d=v(1), b_d=v(2), c_d=v(3), n=n); call stored('pwmin3')
    call device_cpwmin2(a_d=v(1), c=s(1), n=n); call stored('cpwmin2')
    call device_cpwmin3(a_d=v(1), b_d=v(2), c=s(1), n=n); call stored('cpwmin3')
    call device_vdot3(dot_d=v(1), u1_d=v(2), u2_d=v(3), u3_d=v(4), v1_d=v(5), v2_d=v(6), v3_d=v(7), &
      n=n); call stored('vdot3')
    call device_vcross(u1_d=v(1), u2_d=v(2), u3_d=v(3), v1_d=v(4), v2_d=v(5), v3_d=v(6), w1_d=v(7), w2_d=v(8), &
      w3_d=v(9), n=n); call stored('vcross')
    call show('vlsc3', [device_vlsc3(u_d=v(1), v_d=v(2), w_d=v(3), n=n)])
    call show('glsum', [device_glsum(a_d=v(1), n=n)])
    call show('glsc2', [device_glsc2(a_d=v(1), b_d=v(2), n=n)])
    call show('glsc3', [device_glsc3(a_d=v(1), b_d=v(2), c_d=v(3), n=n)])
    call show('glsubnorm', [device_glsubnorm(a_d=v(1), b_d=v(2), n=n)])
    call show('glmax', [device_glmax(a_d=v(1), n=n)])
    call show('glmin', [device_glmin(a_d=v(1), n=n)])
    call device_rzero(c_null_ptr, 0)
  end subroutine

  subroutine masks()
    integer :: entries(0:n)
    type(c_ptr) :: m

    ! From 1, after a slot that is ignored.
    entries = [-5, repeats()]
    call device_alloc(x_d=m, s=4_c_size_t*(n + 1))
    call device_memcpy(entries, m, n + 1, HOST_TO_DEVICE, .true.)
    call device_masked_copy_0(a_d=v(1), b_d=v(2), mask_d=m, n=n, n_mask=n); call stored('masked_copy_0')
    call device_masked_gather_copy_0(a_d=v(1), b_d=v(2), mask_d=m, n=n, n_mask=n); call stored('gather_0')
    call device_masked_scatter_copy_0(a_d=v(1), b_d=v(2), mask_d=m, n=n, n_mask=n); call stored('scatter_0')
    call device_masked_atomic_reduction_0(a_d=v(1), b_d=v(2), mask_d=m, n=n, n_mask=n); call stored('reduction_0')

    ! The same entries count from 0 here,
    entries(0) = 5
    call device_memcpy(entries, m, n + 1, HOST_TO_DEVICE, .true.)
    call device_masked_copy_aligned(a_d=v(1), b_d=v(2), mask_d=m, n=n, n_mask=n); call stored('masked_copy_aligned')
    call device_masked_gather_copy_aligned(a_d=v(1), b_d=v(2), mask_d=m, n=n, n_mask=n); call stored('gather_aligned')
    call device_masked_scatter_copy_aligned(a_d=v(1), b_d=v(2), mask_d=m, n=n, n_mask=n); call stored('scatter_aligned')
    call device_cfill_mask(a_d=v(1), c=s(1), n=n, mask_d=m, n_mask=n); call stored('cfill_mask')

    ! and from 1 here.
    call device_copy_mask(a_d=v(1), b_d=v(2), size=n, mask_d=m, mask_size=n); call stored('copy_mask')
    call device_cadd_mask(a_d=v(1), c=s(1), size=n, mask_d=m, mask_size=n); call stored('cadd_mask')
    call device_invcol1_mask(a_d=v(1), size=n, mask_d=m, mask_size=n); call stored('invcol1_mask')
    call device_col2_mask(a_d=v(1), b_d=v(2), size=n, mask_d=m, mask_size=n); call stored('col2_mask')
    call device_col3_mask(a_d=v(1), b_d=v(2), c_d=v(3), size=n, mask_d=m, mask_size=n); call stored('col3_mask')
    call device_sub3_mask(a_d=v(1), b_d=v(2), c_d=v(3), size=n, mask_d=m, mask_size=n); call stored('sub3_mask')

    call device_cadd(a_d=m, c=10, n=3)
    call device_memcpy(entries, m, 4, DEVICE_TO_HOST, .true.)
    call show('integer cadd', entries(:3))
    call device_free(x_d=m)
  end subroutine

  subroutine tables_and_streams()
    type(c_ptr) :: table, on_host, stream, urgent, event
    real(real64) :: h(3)
    character(80) :: name

    call device_stream_create(stream=stream, flags=1)
    call device_stream_create_with_priority(stream=urgent, flags=1, prio=STRM_HIGH_PRIO)
    call device_event_create(event=event, flags=2)
    call device_alloc(table, 24_c_size_t)
    on_host = c_loc(v(2))
    call device_memcpy(dst=on_host, src=table, s=24_c_size_t, dir=HOST_TO_DEVICE, sync=.true., strm=glb_cmd_queue)
    call device_profiler_start()
    call device_add2s2_many(y_d=v(1), x_d_d=table, a_d=v(9), j=3, n=n, strm=stream)
    call device_event_record(event=event, stream=stream)
    call device_stream_wait_event(stream=urgent, event=event, flags=0)
    call device_glsc3_many(h=h, w_d=v(1), v_d_d=table, mult_d=v(5), j=3, n=n, strm=urgent)
    call device_memcpy(dst=v(2), src=v(1), s=80_c_size_t, dir=DEVICE_TO_DEVICE, strm=aux_cmd_queue)
    call device_cmult(v(3), s(1), n, strm=stream)
    call device_profiler_stop()
    call device_event_sync(event=event)
    call device_sync(stream=stream)
    call device_sync()
    call show('glsc3_many', h)
    call stored('add2s2_many')
    call device_event_destroy(event=event)
    call device_stream_destroy(stream=stream)
    call device_name(name=name)
    call show('device', merge(1, 0, [len_trim(name) > 0, device_count() > 0]))
  end subroutine

  subroutine pairings()
    real(real64), target :: other(n)

    call device_associate(x=other, x_d=v(2))
    call show('paired', merge(1, 0, [device_associated(x=other), c_associated(device_get_ptr(x=other), v(2))]))
    call device_deassociate(x=other)
    call device_unmap(x=host(:, 1), x_d=v(1))
    call show('parted', merge(1, 0, [device_associated(other), device_associated(host(:, 1)), c_associated(v(1))]))
  end subroutine
end program
