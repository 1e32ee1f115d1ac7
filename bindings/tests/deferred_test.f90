!> What lets the host go on without waiting: device scalars, started and prepared scripts, and pinned transfers.
program deferred_test
  use, intrinsic :: iso_fortran_env, only: int8, int64, real32, real64
  use checks
  use devmath
  implicit none
  integer :: ierr

  call test_device_scalars()
  call test_many_arguments()
  call test_started()
  call test_prepared()
  call test_pinned()
  call test_pinned_mistakes()
  print '(a)', 'device scalars, started runs and pinned transfers pass'

contains

  subroutine refused(code, words)
    integer, intent(in) :: code
    character(*), intent(in) :: words

    call check(ierr == code .and. index(devmath_error_message(), words) > 0, words // ' in ' // devmath_error_message())
  end subroutine

  subroutine check_holds(a, expected, name)
    real(real64), pointer, intent(in) :: a(:)
    integer, intent(in) :: expected(:)
    character(*), intent(in) :: name
    real(real64) :: found(size(a))

    call devmath_download(found, a)
    call check_same(found, real(expected, real64), name)
  end subroutine

  subroutine test_device_scalars()
    real(real64), pointer :: x(:), y(:), s(:)
    type(devmath_script) :: measure, divide, rotate

    call devmath_alloc(x, [2], value=3.0_real64)
    call devmath_alloc(y, [2], value=1.0_real64)
    call devmath_alloc(s, [3])
    call devmath_script_create(measure, 'const f64 *x, const f64 *y, f64 &xy, f64 &yy', 'xy = dot(x, y); yy = sum(y*y)')
    call devmath_script_create(divide, 'f64 &ratio, const f64 &xy, const f64 &yy', 'ratio = xy/yy')
    call devmath_script_create(rotate, 'f64 *x, f64 *y, const f64 &ratio', 'x, y = -y, ratio*x')
    call devmath_script_run_global(measure, [devmath_arg(x), devmath_arg(y), devmath_arg(s(1:1)), devmath_arg(s(2:2))])
    call devmath_script_run(divide, [devmath_arg(s(3:3)), devmath_arg(s(1:1)), devmath_arg(s(2:2))])
    call devmath_script_run(rotate, [devmath_arg(x), devmath_arg(y), devmath_arg(s(3:3))])
    call devmath_script_run(rotate, [devmath_arg(x), devmath_arg(y), devmath_arg(s)], ierr=ierr)
    call refused(DEVMATH_ERROR_LENGTH_MISMATCH, '`ratio`')
    call devmath_script_run(rotate, [devmath_arg(x), devmath_arg(y), devmath_arg(3.0_real64)], ierr=ierr)
    call refused(DEVMATH_ERROR_TYPE_MISMATCH, '`ratio`')
    call check_holds(s, [6, 2, 3], 'device scalars')
    call check_holds(x, [-1, -1], 'the first of two outputs')
    call check_holds(y, [9, 9], 'the second, which read the old first')
    call devmath_release(measure)
    call devmath_release(divide)
    call devmath_release(rotate)
    call devmath_free(x)
    call devmath_free(y)
    call devmath_free(s)
  end subroutine

  !> More than a run keeps on the stack, with the narrowest scalar and the widest.
  subroutine test_many_arguments()
    character(:), allocatable :: parameters, terms
    type(devmath_operand) :: arguments(18)
    type(devmath_script) :: script
    type(devmath_number) :: results(1)
    complex(real64), pointer :: z(:)
    integer :: k

    call devmath_alloc(z, [1], value=(1.0_real64, 0.0_real64))
    parameters = 'const c64 *z, c64 wide'
    terms = 'z*wide'
    arguments(:2) = [devmath_arg(z), devmath_arg((1000.0_real64, 7.0_real64))]
    do k = 3, size(arguments)
      parameters = parameters // ', i8 s' // decimal(k)
      terms = terms // ' + c64(s' // decimal(k) // ')'
      arguments(k) = devmath_arg(int(-k, int8))
    end do
    call devmath_script_create(script, parameters, 'sum(' // terms // ')')
    call devmath_script_run(script, arguments, results)
    call check_same([results(1)%re, results(1)%im], [832.0_real64, 7.0_real64], '18 arguments')
    call devmath_release(script)
    call devmath_free(z)
  end subroutine

  subroutine test_started()
    real(real64), pointer :: x(:)
    type(devmath_script) :: script
    type(devmath_stream) :: side
    type(devmath_pending) :: first, second
    type(devmath_number) :: results(2)

    call devmath_alloc(x, [3], value=1.0_real64)
    call devmath_stream_create(side)
    call devmath_script_create(script, 'f64 *x, f64 s', 'x = s*x; sum(x)')
    call devmath_script_start(script, [devmath_arg([1.0_real64]), devmath_arg(2.0_real64)], first, ierr=ierr)
    call refused(DEVMATH_ERROR_NOT_REGISTERED, 'argument 1')
    call devmath_wait(first, results(:1), ierr); call refused(DEVMATH_ERROR_INVALID_ARGUMENT, 'null')

    call devmath_script_start(script, [devmath_arg(x), devmath_arg(2.0_real64)], first, side)
    call devmath_script_start_global(script, [devmath_arg(x), devmath_arg(5.0_real64)], second)
    call devmath_wait(second, ierr=ierr); call refused(DEVMATH_ERROR_LENGTH_MISMATCH, 'room for 0')
    call devmath_wait(second, results(2:))
    call devmath_wait(first, results(:1))
    call check_same(results%re, [6.0_real64, 30.0_real64], 'two runs, waited for in the other order')
    call devmath_wait(first, results(:1), ierr); call refused(DEVMATH_ERROR_INVALID_ARGUMENT, 'null')

    call devmath_script_start(script, [devmath_arg(x), devmath_arg(-1.0_real64)], first)
    call devmath_release(first)
    call check_holds(x, [-10, -10, -10], 'a run whose results are discarded')
    call devmath_release(script)
    call devmath_release(side)
    call devmath_free(x)
  end subroutine

  subroutine test_prepared()
    real(real64), pointer :: x(:)
    type(devmath_script) :: script
    character(:), allocatable :: source

    call devmath_alloc(x, [2], value=16.0_real64)
    call devmath_script_create(script, 'f64 *x', 'x = sqrt(x)')
    call devmath_script_prepare(script, [devmath_arg(1.0_real64)], ierr=ierr)
    call refused(DEVMATH_ERROR_TYPE_MISMATCH, '`x` must be an array')
    call devmath_script_source(script, [devmath_arg(1.0_real64)], source, ierr=ierr)
    call refused(DEVMATH_ERROR_TYPE_MISMATCH, '`x` must be an array')
    call check(len(source) == 0, 'no source after an error')
    call devmath_script_prepare(script, [devmath_arg(x)])
    call devmath_script_source(script, [devmath_arg(x)], source)
    call check(index(source, 'sqrt') > 0, 'the source')
    call devmath_script_run(script, [devmath_arg(x)])
    call check_holds(x, [4, 4], 'only the run ran')
    call devmath_release(script)
    call devmath_free(x)
  end subroutine

  subroutine test_pinned()
    real(real32), pointer :: u(:, :), faces(:, :), turned(:, :), empty(:)
    type(devmath_stream) :: side
    integer :: i

    call devmath_stream_create(side)
    call devmath_alloc(u, [2, 3])
    call devmath_alloc_pinned(faces, [2, 0], lbounds=[0, -1])
    call devmath_alloc_pinned(turned, [3_int64, 2_int64])
    call check(all(lbound(faces) == [0, -1]) .and. all(ubound(faces) == [2, 0]) .and. all(faces == 0), 'a pinned array')

    turned = reshape([(real(i, real32), i=1, 6)], shape(turned))
    call devmath_upload_async(u, turned, axes=[2, 1])
    call devmath_cmult(u, 10.0)
    call devmath_download_async(faces(:, -1), u(2, :), stream=side)
    call devmath_download_async(faces(1:, 0), u(:, 3))
    call devmath_wait(faces(:, -1))
    call check_same(faces(:, -1), [40.0, 50.0, 60.0], 'a section with gaps into a part')
    call devmath_wait(faces)
    call check_same(faces(:, 0), [0.0, 30.0, 60.0], 'a contiguous section into a part')

    call devmath_upload_async(u(1, 3:1:-1), faces(:, -1), stream=side)
    call devmath_download_async(turned, u, axes=[2, 1])
    call devmath_wait(turned(2, :))
    call check_same(pack(turned, .true.), [60.0, 50.0, 40.0, 40.0, 50.0, 60.0], 'a part into a reversed section')

    call devmath_alloc_pinned(empty, [0])
    call devmath_upload_async(u(:0, 1), empty)
    call devmath_wait(empty)
    call check(associated(empty) .and. size(empty) == 0, 'an empty pinned array')
    call devmath_free(empty)
    call devmath_free(faces)
    call devmath_free(turned)
    call check(.not. associated(faces), 'free nulls the pointer')
    call devmath_free(u)
    call devmath_release(side)
  end subroutine

  subroutine test_pinned_mistakes()
    real(real64), pointer :: x(:), pinned(:), part(:)
    real(real64) :: plain(2)

    call devmath_alloc_pinned(pinned, [2, 2], ierr=ierr); call refused(DEVMATH_ERROR_LENGTH_MISMATCH, 'rank 1')
    call devmath_alloc_pinned(pinned, [2_int64**61], ierr=ierr); call refused(DEVMATH_ERROR_OUT_OF_MEMORY, 'overflows')
    call check(.not. associated(pinned), 'null after an error')
    call devmath_alloc(x, [2], value=1.0_real64)
    call devmath_alloc_pinned(pinned, [4])
    plain = 0
    call devmath_upload_async(x, plain, ierr=ierr); call refused(DEVMATH_ERROR_NOT_REGISTERED, 'not pinned')
    call devmath_wait(plain, ierr); call refused(DEVMATH_ERROR_NOT_REGISTERED, 'not pinned')
    call devmath_upload_async(x, pinned, ierr=ierr); call refused(DEVMATH_ERROR_LENGTH_MISMATCH, 'shape')
    call devmath_download_async(pinned(::2), x, ierr=ierr); call refused(DEVMATH_ERROR_NOT_CONTIGUOUS, 'gaps')
    part => pinned(:2)
    call devmath_free(part, ierr); call refused(DEVMATH_ERROR_NOT_REGISTERED, 'only a part')
    call devmath_wait(pinned)
    call check(all(pinned == 0), 'mistakes leave the pinned array alone')
    call check_holds(x, [1, 1], 'and the device array')
    call devmath_free(pinned)
    call devmath_upload_async(x, part, ierr=ierr); call refused(DEVMATH_ERROR_NOT_REGISTERED, 'freed')
    call devmath_free(x)
  end subroutine
end program
