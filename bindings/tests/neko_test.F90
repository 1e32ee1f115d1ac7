! What only some versions of Neko have, and a launcher of its own kind. NEKO_0_8 and NATIVE_STREAMS say how devmath was built.
! With an argument it makes the mistake of that name instead, and the library must stop the program.
program neko_test
  use, intrinsic :: iso_fortran_env, only: int32, int64, real32, real64
  use checks
  use device
  use device_math
  use devmath, only: devmath_device_name, devmath_native_stream
  implicit none

  interface
    subroutine launch_tripling(address, is_aux) bind(c)
      import
      type(c_ptr), value :: address
      integer(c_int), value :: is_aux
    end subroutine
    type(c_ptr) function queue_seen_from_c() bind(c)
      import
    end function
  end interface

  integer, parameter :: rp = merge(real32, real64, REAL_KIND == 4)
  character(:), allocatable :: mistake

  call device_init()
  mistake = argument(1)
  call test_faces()
  if (mistake /= '') print '(a)', 'NOT STOPPED'
  call test_names()
  call test_memset()
  call test_functions()
  call test_masks()
  if (index(devmath_device_name(), 'cuda') == 1) call test_launcher()
  call device_finalize()
  print '(a)', 'neko: ok'

contains

  type(c_ptr) function reals(values) result(x_d)
    real(rp), intent(in) :: values(:)

    x_d = c_null_ptr
    call device_alloc(x_d, c_sizeof(values(1))*size(values))
    call device_memcpy(values, x_d, size(values), HOST_TO_DEVICE)
  end function

  type(c_ptr) function integers(values) result(x_d)
    integer, intent(in) :: values(:)

    x_d = c_null_ptr
    call device_alloc(x_d, 4_c_size_t*size(values))
    call device_memcpy(int(values, int32), x_d, size(values), HOST_TO_DEVICE)
  end function

  subroutine expect(x_d, expected, name)
    type(c_ptr), intent(in) :: x_d
    real(rp), intent(in) :: expected(:)
    character(*), intent(in) :: name
    real(rp) :: found(size(expected))

    call device_memcpy(found, x_d, size(found), DEVICE_TO_HOST, sync=.true.)
    call check_same(found, expected, name)
  end subroutine

  subroutine test_names()
    call check(device_mp_count() >= 1 .and. device_total_mem() >= 2_int64**28, 'the device''s size')
    call check(c_associated(glb_cmd_queue, queue_seen_from_c()), 'C links to glb_cmd_queue')
    call device_event_record(glb_cmd_event, prf_cmd_queue)
    call device_stream_wait_event(aux_cmd_queue, glb_cmd_event, 0)
    call device_event_sync(glb_cmd_event)
    call device_sync_stream(stream=aux_cmd_queue)
    call check(c_associated(devmath_native_stream(glb_cmd_queue), devmath_native_stream()) .or. &
               .not. c_associated(devmath_native_stream()), 'glb_cmd_queue stands for the first stream')
  end subroutine

  subroutine test_memset()
    type(c_ptr) :: x_d
    integer(int32) :: found(3)
    integer :: counts(2)

    x_d = integers([1, 2, 3])
    call device_memset(x_d, 255, 8_c_size_t, strm=aux_cmd_queue)
    call device_memset(x_d=x_d, v=257, s=4_c_size_t, sync=.true.)
    call device_memset(c_null_ptr, 1, 0_c_size_t)
    call device_memcpy(found, x_d, 3, DEVICE_TO_HOST)
    call check(all(found == [16843009, -1, 3]), 'memset')
    call device_memcpy([5], x_d, 1, HOST_TO_DEVICE)
    call device_cadd(x_d, -7, 1)
    call device_memcpy(counts, x_d, 1, DEVICE_TO_HOST)
    call check(counts(1) == -2, 'cadd of default integers')
  end subroutine

  subroutine test_functions()
    real(rp), parameter :: low = -0.3_rp, high = 0.9_rp, width = high - low
    real(rp) :: x(306)
    type(c_ptr) :: a_d, b_d

    a_d = reals([4.0_rp, 0.25_rp, 9.0_rp])
    b_d = reals([0.0_rp, 0.0_rp, 7.0_rp])
    call device_power(b_d, a_d, -1.5_rp, 2)
    call expect(b_d, [0.125_rp, 8.0_rp, 7.0_rp], 'power')
    call device_power(ap_d=a_d, a_d=a_d, p=2.0_rp, n=1, strm=aux_cmd_queue)
    call device_sqrt_inplace(a_d, 3)
    call expect(a_d, [4.0_rp, 0.5_rp, 3.0_rp], 'sqrt_inplace')

    x = [real(ordinary_values(300, seed=3), rp)**5, low, high, low - 3*width, 1e30_rp, -huge(low), -tiny(low)]
    a_d = reals(x)
    call device_cwrap(a_d, high, low, size(x))
    call expect(a_d, x, 'cwrap into an empty range')
    call device_cwrap(a_d, min_val=low, max_val=high, n=size(x))
    call expect(a_d, low + mod(mod(x - low, width) + width, width), 'cwrap')
    a_d = reals([7.5_rp, -1.0_rp, 4.0_rp])
    call device_cwrap(a_d, 1.0_rp, 4.0_rp, 3)
    call expect(a_d, [1.5_rp, 2.0_rp, 1.0_rp], 'cwrap by hand')
  end subroutine

  !> Point (2, 3, 1) of the second element of 4 x 3 x 2, on each facet, and the first point of all.
  subroutine test_faces()
    integer, parameter :: point = 2 + 4*2 + 24
    real(rp) :: b(4, 3, 6, 2)
    type(c_ptr) :: a_d, mask_d, facet_d
    integer :: k

    b = reshape([(real(k, rp), k=1, size(b))], shape(b))
    a_d = reals(spread(-1.0_rp, 1, 8))
    mask_d = integers([7, spread(point, 1, 6), merge(49, 1, mistake == 'point')])
    facet_d = integers([0, 1, 2, 3, 4, 5, 6, merge(7, 5, mistake == 'facet')])
    call device_face_masked_gather_copy_0(a_d, reals(pack(b, .true.)), mask_d, facet_d, 4, 3, 4, 3, 2, 7)
    call expect(a_d, [b(3, 1, 1:2, 2), b(2, 1, 3:4, 2), b(2, 3, 5:6, 2), b(1, 1, 5, 1), -1.0_rp], 'faces')
  end subroutine

  subroutine test_masks()
    type(c_ptr) :: a_d

    a_d = reals([1.0_rp, 2.0_rp, 3.0_rp])
#ifdef NEKO_0_8
    call device_cfill_mask(a_d, 0.0_rp, size=3, mask_d=integers([1, 2]), mask_size=2)
    call expect(a_d, [0.0_rp, 0.0_rp, 3.0_rp], 'cfill_mask from 1')
    call device_masked_copy(a_d, reals([4.0_rp, 5.0_rp, 6.0_rp]), integers([1, 2]), n=3, m=1)
    call expect(a_d, [0.0_rp, 5.0_rp, 3.0_rp], 'masked_copy')
    call device_masked_red_copy(a_d, reals([7.0_rp, 8.0_rp, 9.0_rp]), integers([2, 3, 1]), n=3, m=2)
    call expect(a_d, [9.0_rp, 7.0_rp, 3.0_rp], 'masked_red_copy')
#else
    call device_cfill_mask(a_d, 0.0_rp, n=3, mask_d=integers([1, 2]), n_mask=2)
    call expect(a_d, [1.0_rp, 0.0_rp, 0.0_rp], 'cfill_mask from 0')
#endif
  end subroutine

  !> The emulator runs a stream only when it is waited for, so a kernel on any other stream would be left out.
  subroutine test_launcher()
#ifdef NATIVE_STREAMS
    type(c_ptr) :: a_d, own

    a_d = reals([1.0_rp])
    own = c_null_ptr
    call device_stream_create(own)
    call device_cadd(a_d, 1.0_rp, 1)
    call launch_tripling(a_d, 0_c_int)
    call device_cadd(a_d, 1.0_rp, 1, own)
    call device_event_record(glb_cmd_event, own)
    call device_stream_wait_event(aux_cmd_queue, glb_cmd_event, 0)
    call launch_tripling(a_d, 1_c_int)
    call device_sync(aux_cmd_queue)
    call device_stream_destroy(own)
    call expect(a_d, [21.0_rp], 'kernels on Neko''s streams')
#else
    call check(.not. c_associated(glb_cmd_queue, devmath_native_stream()), 'a stream is a context')
#endif
  end subroutine
end program
