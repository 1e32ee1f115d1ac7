! Every routine of device_math and device_math_ext against plain Fortran, bit for bit.
! Compile with -DREAL_KIND=4 or -DREAL_KIND=8, as the library was, and without contraction to FMA.
program device_math_test
  use, intrinsic :: iso_fortran_env, only: int32, real32, real64
  use checks
  use device
  use device_math
  use device_math_ext
  implicit none

  integer, parameter :: rp = merge(real32, real64, REAL_KIND == 4)
  ! The longest has three chunks of a sum, the last one partial and unpaired.
  integer, parameter :: longest = 2500, lengths(*) = [-1, 0, 1, longest]
  ! Room for a mask longer than n. Whatever lies past the part that a call may write is a guard.
  integer, parameter :: capacity = 2*longest + 16, vector_count = 9
  real(rp), parameter :: s1 = 1.7_rp, s2 = -0.3_rp, s3 = 2.9_rp, s4 = -1.1_rp

  ! Between checks the device vector storage_d(k) holds inputs(:, k).
  real(rp), allocatable, target :: inputs(:, :)
  type(c_ptr) :: storage_d(vector_count) = c_null_ptr
  ! The first n elements of each vector, and the addresses that the routines get: null when n < 1.
  real(rp), pointer :: a(:), b(:), c(:), d(:), e(:), u(:), v(:), w(:), x(:)
  type(c_ptr) :: a_d, b_d, c_d, d_d, e_d, u_d, v_d, w_d, x_d
  integer :: n
  character(40) :: context

  call device_init()
  call create_vectors()
  call test_every_length()
  call test_on_own_stream()
  call select_length(longest, 'default stream')
  call test_changed_masks()
  call test_changed_tables()
  call free_vectors()
  call device_finalize()
  print '(a, i0, a)', 'device_math: ok with ', storage_size(s1), '-bit reals'

contains

  subroutine test_on_own_stream()
    type(c_ptr) :: stream

    stream = c_null_ptr
    call device_stream_create(stream)
    call test_every_length(stream)
    call device_stream_destroy(stream)
  end subroutine test_on_own_stream

  subroutine test_every_length(strm)
    type(c_ptr), intent(in), optional :: strm
    integer :: k

    do k = 1, size(lengths)
      call select_length(lengths(k), merge('own stream    ', 'default stream', present(strm)))
      call test_fills_and_scalings(strm)
      call test_additions(strm)
      call test_products_and_quotients(strm)
      call test_extrema(strm)
      call test_aliased_arguments(strm)
      call test_integer_cadd(strm)
      call test_reductions(strm)
      call test_many(1, strm)
      call test_many(3, strm)
      call test_many(19, strm)
      call test_masks(strm)
    end do
  end subroutine test_every_length

  subroutine test_fills_and_scalings(strm)
    type(c_ptr), intent(in), optional :: strm

    call device_copy(a_d, b_d, n, strm);        call expect('copy', b)
    call device_rzero(a_d, n, strm);            call expect('rzero', spread(0.0_rp, 1, size(a)))
    call device_rone(a_d, n, strm);             call expect('rone', spread(1.0_rp, 1, size(a)))
    call device_cfill(a_d, s1, n, strm);        call expect('cfill', spread(s1, 1, size(a)))
    call device_cmult(a_d, s1, n, strm);        call expect('cmult', s1*a)
    call device_cmult2(a_d, b_d, s1, n, strm);  call expect('cmult2', s1*b)
    call device_cdiv(a_d, s1, n, strm);         call expect('cdiv', s1/a)
    call device_cdiv2(a_d, b_d, s1, n, strm);   call expect('cdiv2', s1/b)
  end subroutine test_fills_and_scalings

  subroutine test_additions(strm)
    type(c_ptr), intent(in), optional :: strm

    call device_cadd(a_d, s1, n, strm);                 call expect('cadd', a + s1)
    call device_cadd2(a_d, b_d, s1, n, strm);           call expect('cadd2', b + s1)
    call device_add2(a_d, b_d, n, strm);                call expect('add2', a + b)
    call device_add3(a_d, b_d, c_d, n, strm);           call expect('add3', b + c)
    call device_add4(a_d, b_d, c_d, d_d, n, strm);      call expect('add4', (b + c) + d)
    call device_sub2(a_d, b_d, n, strm);                call expect('sub2', a - b)
    call device_sub3(a_d, b_d, c_d, n, strm);           call expect('sub3', b - c)
    call device_add2s1(a_d, b_d, s1, n, strm);          call expect('add2s1', s1*a + b)
    call device_add2s2(a_d, b_d, s1, n, strm);          call expect('add2s2', a + s1*b)
    call device_addsqr2s2(a_d, b_d, s1, n, strm);       call expect('addsqr2s2', a + s1*(b*b))
    call device_add3s2(a_d, b_d, c_d, s1, s2, n, strm); call expect('add3s2', s1*b + s2*c)
    call device_add4s3(a_d, b_d, c_d, d_d, s1, s2, s3, n, strm)
    call expect('add4s3', (s1*b + s2*c) + s3*d)
    call device_add5s4(a_d, b_d, c_d, d_d, e_d, s1, s2, s3, s4, n, strm)
    call expect('add5s4', (((a + s1*b) + s2*c) + s3*d) + s4*e)
  end subroutine test_additions

  subroutine test_products_and_quotients(strm)
    type(c_ptr), intent(in), optional :: strm

    call device_invcol1(a_d, n, strm);                 call expect('invcol1', 1/a)
    call device_invcol2(a_d, b_d, n, strm);            call expect('invcol2', a/b)
    call device_invcol3(a_d, b_d, c_d, n, strm);       call expect('invcol3', b/c)
    call device_col2(a_d, b_d, n, strm);               call expect('col2', a*b)
    call device_col3(a_d, b_d, c_d, n, strm);          call expect('col3', b*c)
    call device_subcol3(a_d, b_d, c_d, n, strm);       call expect('subcol3', a - b*c)
    call device_addcol3(a_d, b_d, c_d, n, strm);       call expect('addcol3', a + b*c)
    call device_addcol4(a_d, b_d, c_d, d_d, n, strm);  call expect('addcol4', a + (b*c)*d)
    call device_addcol3s2(a_d, b_d, c_d, s1, n, strm); call expect('addcol3s2', a + (s1*b)*c)
    call device_vdot3(a_d, b_d, c_d, d_d, u_d, v_d, w_d, n, strm)
    call expect('vdot3', (b*u + c*v) + d*w)
    call device_vcross(a_d, b_d, c_d, d_d, e_d, u_d, v_d, w_d, x_d, n, strm)
    call expect('vcross', e*x - u*w, u*v - d*x, d*w - e*v)
  end subroutine test_products_and_quotients

  subroutine test_extrema(strm)
    type(c_ptr), intent(in), optional :: strm

    call device_absval(a_d, n, strm);           call expect('absval', abs(a))
    call device_pwmax2(a_d, b_d, n, strm);      call expect('pwmax2', max(a, b))
    call device_pwmax3(a_d, b_d, c_d, n, strm); call expect('pwmax3', max(b, c))
    call device_cpwmax2(a_d, s2, n, strm);      call expect('cpwmax2', max(a, s2))
    call device_cpwmax3(a_d, b_d, s2, n, strm); call expect('cpwmax3', max(b, s2))
    call device_pwmin2(a_d, b_d, n, strm);      call expect('pwmin2', min(a, b))
    call device_pwmin3(a_d, b_d, c_d, n, strm); call expect('pwmin3', min(b, c))
    call device_cpwmin2(a_d, s2, n, strm);      call expect('cpwmin2', min(a, s2))
    call device_cpwmin3(a_d, b_d, s2, n, strm); call expect('cpwmin3', min(b, s2))
  end subroutine test_extrema

  subroutine test_aliased_arguments(strm)
    type(c_ptr), intent(in), optional :: strm

    call device_col2(a_d, a_d, n, strm);      call expect('col2 of a vector with itself', a*a)
    call device_sub3(a_d, b_d, a_d, n, strm); call expect('sub3 in place', b - a)
    call device_vcross(a_d, b_d, c_d, a_d, b_d, c_d, u_d, v_d, w_d, n, strm)
    call expect('vcross in place', b*w - c*v, c*u - a*w, a*v - b*u)
    call expect_value('glsc3 as a weighted norm', device_glsc3(a_d, b_d, a_d, n, strm), total((a*b)*a))
  end subroutine test_aliased_arguments

  subroutine test_integer_cadd(strm)
    type(c_ptr), intent(in), optional :: strm
    integer(int32) :: expected(longest + 4), found(longest + 4)
    type(c_ptr) :: integers_d
    integer :: i

    do i = 1, size(expected)
      expected(i) = 1000003*(i - 1200)
    end do
    integers_d = new_integers(expected)
    call device_cadd(passed(integers_d), -77_int32, n, strm)
    expected(:n) = expected(:n) - 77
    call device_memcpy(found, integers_d, size(found), DEVICE_TO_HOST, sync=.true.)
    call check_same(found, expected, 'integer cadd' // trim(context))
    call device_free(integers_d)
  end subroutine test_integer_cadd

  subroutine test_reductions(strm)
    type(c_ptr), intent(in), optional :: strm

    call expect_value('vlsc3', device_vlsc3(a_d, b_d, c_d, n, strm), total((a*b)*c))
    call expect_value('glsum', device_glsum(a_d, n, strm), total(a))
    call expect_value('glsc2', device_glsc2(a_d, b_d, n, strm), total(a*b))
    call expect_value('glsc3', device_glsc3(a_d, b_d, c_d, n, strm), total((a*b)*c))
    ! The root is taken before the one rounding to rp.
    call expect_value('glsubnorm', device_glsubnorm(a_d, b_d, n, strm), &
                      real(sqrt(ordered_sum(real((a - b)*(a - b), real64))), rp))
    call expect_value('glmax', device_glmax(a_d, n, strm), merge(maxval(a), -huge(s1), n > 0))
    call expect_value('glmin', device_glmin(a_d, n, strm), merge(minval(a), huge(s1), n > 0))
  end subroutine test_reductions

  subroutine test_many(j, strm)
    integer, intent(in) :: j
    type(c_ptr), intent(in), optional :: strm
    type(c_ptr) :: table_d
    integer :: members(j), k

    members = [(2 + mod(3*k, 7), k = 1, j)]
    ! Callers keep the updated vector in the same table, past the entries that count.
    table_d = new_table([members, 1])
    call expect_table('of ' // decimal(j), passed(table_d), members, strm)
    call device_free(table_d)
  end subroutine test_many

  subroutine test_changed_tables()
    type(c_ptr) :: table_d

    table_d = new_table([2, 3, 4])
    call expect_table('with a new table', table_d, [2, 3, 4])
    call expect_table('with fewer entries of the same table', table_d, [2, 3])
    ! The reduction writes nothing, so only the rewriting can make the library read the table again.
    call expect_glsc3_many('just before the table is rewritten', table_d, [2, 3, 4])
    call write_table(table_d, [7, 5, 6])
    call expect_table('with a rewritten table', table_d, [7, 5, 6])
    call device_free(table_d)
    table_d = new_table([8, 4, 2])
    call expect_table('with a table allocated again', table_d, [8, 4, 2])
    call device_free(table_d)
  end subroutine test_changed_tables

  ! Both routines that take a table, whose first entries must be the vectors numbered `members`.
  subroutine expect_table(situation, table_d, members, strm)
    character(*), intent(in) :: situation
    type(c_ptr), intent(in) :: table_d
    integer, intent(in) :: members(:)
    type(c_ptr), intent(in), optional :: strm
    real(rp) :: combination(size(a))
    integer :: k

    call expect_glsc3_many(situation, table_d, members, strm)
    combination = 0
    do k = 1, size(members)
      combination = combination + inputs(:n, members(k))*inputs(k, vector_count)
    end do
    call device_add2s2_many(a_d, table_d, x_d, size(members), n, strm)
    call expect('add2s2_many ' // situation, a + combination)
  end subroutine expect_table

  subroutine expect_glsc3_many(situation, table_d, members, strm)
    character(*), intent(in) :: situation
    type(c_ptr), intent(in) :: table_d
    integer, intent(in) :: members(:)
    type(c_ptr), intent(in), optional :: strm
    real(rp) :: h(0:size(members) + 1), expected(0:size(members) + 1)
    integer :: k

    h = s1
    expected = s1
    do k = 1, size(members)
      expected(k) = total((a*inputs(:n, members(k)))*b)
    end do
    ! Callers pass an array element for the results.
    call device_glsc3_many(h(1), a_d, table_d, b_d, size(members), n, strm)
    call check_same(h, expected, 'glsc3_many ' // situation // trim(context))
    call expect('glsc3_many ' // situation)
  end subroutine expect_glsc3_many

  subroutine test_masks(strm)
    type(c_ptr), intent(in), optional :: strm
    integer :: no_positions(0), k

    call test_masked_routines('an empty mask', no_positions, strm)
    if (n < 1) then
      call device_masked_copy_0(a_d, b_d, c_null_ptr, n, 3, strm)
      call expect('masked_copy_0 with a count but no elements')
      return
    end if
    call test_masked_routines('distinct entries', [(k, k = n, 1, -3)], strm)
    call test_masked_routines('duplicates', [(1 + 4*mod(37*k, (n + 3)/4), k = 1, n/2 + 2)], strm)
    call test_masked_routines('a mask longer than n', [(1 + 4*mod(37*k, (n + 3)/4), k = 1, 2*n + 3)], strm)
  end subroutine test_masks

  subroutine test_masked_routines(situation, p, strm)
    character(*), intent(in) :: situation
    integer, intent(in) :: p(:)
    type(c_ptr), intent(in), optional :: strm
    type(c_ptr) :: counted_d, zero_based_d, one_based_d
    integer :: m

    m = size(p)
    counted_d = c_null_ptr
    zero_based_d = c_null_ptr
    one_based_d = c_null_ptr
    if (m > 0) then
      counted_d = new_integers([m, p])
      zero_based_d = new_integers(p - 1)
      one_based_d = new_integers(p)
    end if

    call device_masked_gather_copy_0(a_d, b_d, counted_d, n, m, strm)
    call expect('masked_gather_copy_0 with ' // situation, b(p))
    call device_masked_copy_0(a_d, b_d, counted_d, n, m, strm)
    call expect_serial_loop('masked_copy_0', situation, p)
    call device_masked_scatter_copy_0(a_d, b_d, counted_d, n, m, strm)
    call expect_serial_loop('masked_scatter_copy_0', situation, p)
    call device_masked_atomic_reduction_0(a_d, b_d, counted_d, n, m, strm)
    call expect_serial_loop('masked_atomic_reduction_0', situation, p)
    call device_masked_gather_copy_aligned(a_d, b_d, zero_based_d, n, m, strm)
    call expect('masked_gather_copy_aligned with ' // situation, b(p))
    call device_masked_copy_aligned(a_d, b_d, zero_based_d, n, m, strm)
    call expect_serial_loop('masked_copy_0', 'the aligned form and ' // situation, p)
    call device_masked_scatter_copy_aligned(a_d, b_d, zero_based_d, n, m, strm)
    call expect_serial_loop('masked_scatter_copy_0', 'the aligned form and ' // situation, p)
    call device_cfill_mask(a_d, s1, n, zero_based_d, m, strm)
    call expect_serial_loop('cfill_mask', situation, p)

    call device_copy_mask(a_d, b_d, n, one_based_d, m);      call expect_serial_loop('copy_mask', situation, p)
    call device_cadd_mask(a_d, s1, n, one_based_d, m);       call expect_serial_loop('cadd_mask', situation, p)
    call device_invcol1_mask(a_d, n, one_based_d, m);        call expect_serial_loop('invcol1_mask', situation, p)
    call device_col2_mask(a_d, b_d, n, one_based_d, m);      call expect_serial_loop('col2_mask', situation, p)
    call device_col3_mask(a_d, b_d, c_d, n, one_based_d, m); call expect_serial_loop('col3_mask', situation, p)
    call device_sub3_mask(a_d, b_d, c_d, n, one_based_d, m); call expect_serial_loop('sub3_mask', situation, p)

    if (m > 0) then
      call expect_integers(counted_d, [m, p])
      call expect_integers(zero_based_d, p - 1)
      call expect_integers(one_based_d, p)
      call device_free(counted_d)
      call device_free(zero_based_d)
      call device_free(one_based_d)
    end if
  end subroutine test_masked_routines

  ! The library remembers a mask by its address, and must never use what it remembers for another mask.
  subroutine test_changed_masks()
    type(c_ptr) :: mask_d

    mask_d = new_integers([9, 5, 700, 5])
    call device_cadd_mask(a_d, s1, n, mask_d, 4)
    call expect_serial_loop('cadd_mask', 'a new mask', [9, 5, 700, 5])
    call device_cadd_mask(a_d, s1, n, mask_d, 2)
    call expect_serial_loop('cadd_mask', 'fewer entries of the same mask', [9, 5])
    call device_cadd_mask(a_d, s1, n, mask_d, 0)
    call expect('cadd_mask with no entries of the same mask')
    call device_cfill_mask(a_d, s1, n, mask_d, 4)
    call expect_serial_loop('cfill_mask', 'the same mask counted from 0', [10, 6, 701, 6])
    call device_masked_copy_0(a_d, b_d, mask_d, n, 3)
    call expect_serial_loop('masked_copy_0', 'the same mask, whose first slot is not its count', [5, 700, 5])

    call write_integers(mask_d, [1, 2, n, 40])
    call device_cadd_mask(a_d, s1, n, mask_d, 4)
    call expect_serial_loop('cadd_mask', 'a rewritten mask', [1, 2, n, 40])
    call device_masked_copy_0(a_d, b_d, mask_d, n, 3)
    call expect_serial_loop('masked_copy_0', 'a rewritten mask', [2, n, 40])

    call device_free(mask_d)
    mask_d = new_integers([33, 33, 8, 1025])
    call device_cadd_mask(a_d, s1, n, mask_d, 4)
    call expect_serial_loop('cadd_mask', 'a mask allocated again', [33, 33, 8, 1025])
    call device_free(mask_d)
  end subroutine test_changed_masks

  subroutine expect_serial_loop(routine, situation, positions)
    character(*), intent(in) :: routine, situation
    integer, intent(in) :: positions(:)
    real(rp) :: new_a(size(a))
    integer :: i, p

    new_a = a
    do i = 1, size(positions)
      p = positions(i)
      select case (routine)
      case ('masked_copy_0', 'copy_mask'); new_a(p) = b(p)
      case ('masked_scatter_copy_0');      new_a(p) = inputs(i, 2)  ! here b is as long as the mask
      case ('masked_atomic_reduction_0');  new_a(p) = new_a(p) + inputs(i, 2)
      case ('cfill_mask');                 new_a(p) = s1
      case ('cadd_mask');                  new_a(p) = new_a(p) + s1
      case ('invcol1_mask');               new_a(p) = 1/new_a(p)
      case ('col2_mask');                  new_a(p) = new_a(p)*b(p)
      case ('col3_mask');                  new_a(p) = b(p)*c(p)
      case ('sub3_mask');                  new_a(p) = b(p) - c(p)
      case default;                        call check(.false., 'there is a serial loop for ' // routine)
      end select
    end do
    call expect(routine // ' with ' // situation, new_a)
  end subroutine expect_serial_loop

  ! Checks that a, b and c start with the given values and that nothing else changed, then restores them.
  subroutine expect(routine, new_a, new_b, new_c)
    character(*), intent(in) :: routine
    real(rp), intent(in), optional :: new_a(:), new_b(:), new_c(:)
    integer :: k

    call expect_vector(routine, 1, new_a)
    call expect_vector(routine, 2, new_b)
    call expect_vector(routine, 3, new_c)
    do k = 4, vector_count
      call expect_vector(routine, k)
    end do
  end subroutine expect

  subroutine expect_vector(routine, k, written)
    character(*), intent(in) :: routine
    integer, intent(in) :: k
    real(rp), intent(in), optional :: written(:)
    real(rp) :: found(capacity), expected(capacity)

    expected = inputs(:, k)
    if (present(written)) expected(:size(written)) = written
    call device_memcpy(found, storage_d(k), capacity, DEVICE_TO_HOST, sync=.true.)
    call check_same(found, expected, routine // trim(context) // ', vector ' // decimal(k))
    if (present(written)) call device_memcpy(inputs(:, k), storage_d(k), capacity, HOST_TO_DEVICE, sync=.true.)
  end subroutine expect_vector

  subroutine expect_value(routine, found, expected)
    character(*), intent(in) :: routine
    real(rp), intent(in) :: found, expected

    call check_same(found, expected, routine // trim(context))
    call expect(routine)
  end subroutine expect_value

  subroutine expect_integers(mask_d, expected)
    type(c_ptr), intent(inout) :: mask_d
    integer(int32), intent(in) :: expected(:)
    integer(int32) :: found(size(expected))

    call device_memcpy(found, mask_d, size(found), DEVICE_TO_HOST, sync=.true.)
    call check_same(found, expected, 'masks are only read' // trim(context))
  end subroutine expect_integers

  pure real(rp) function total(terms)
    real(rp), intent(in) :: terms(:)

    total = real(ordered_sum(real(terms, real64)), rp)
  end function total

  subroutine create_vectors()
    integer :: k

    allocate (inputs(capacity, vector_count))
    do k = 1, vector_count
      inputs(:, k) = real(ordinary_values(capacity, seed=k), rp)
      call device_alloc(storage_d(k), capacity*c_sizeof(s1))
      call device_memcpy(inputs(:, k), storage_d(k), capacity, HOST_TO_DEVICE, sync=.true.)
    end do
  end subroutine create_vectors

  subroutine free_vectors()
    integer :: k

    do k = 1, vector_count
      call device_free(storage_d(k))
    end do
    deallocate (inputs)
  end subroutine free_vectors

  subroutine select_length(length, stream_name)
    integer, intent(in) :: length
    character(*), intent(in) :: stream_name

    n = length
    context = ', n = ' // decimal(n) // ', ' // stream_name
    a => inputs(:n, 1); a_d = passed(storage_d(1))
    b => inputs(:n, 2); b_d = passed(storage_d(2))
    c => inputs(:n, 3); c_d = passed(storage_d(3))
    d => inputs(:n, 4); d_d = passed(storage_d(4))
    e => inputs(:n, 5); e_d = passed(storage_d(5))
    u => inputs(:n, 6); u_d = passed(storage_d(6))
    v => inputs(:n, 7); v_d = passed(storage_d(7))
    w => inputs(:n, 8); w_d = passed(storage_d(8))
    x => inputs(:n, 9); x_d = passed(storage_d(9))
  end subroutine select_length

  ! A rank with no elements has allocated nothing, so it passes null.
  function passed(address)
    type(c_ptr), intent(in) :: address
    type(c_ptr) :: passed

    passed = c_null_ptr
    if (n > 0) passed = address
  end function passed

  function new_integers(values) result(values_d)
    integer(int32), intent(in) :: values(:)
    type(c_ptr) :: values_d

    values_d = c_null_ptr
    call device_alloc(values_d, size(values)*c_sizeof(0_int32))
    call write_integers(values_d, values)
  end function new_integers

  subroutine write_integers(values_d, values)
    type(c_ptr), intent(inout) :: values_d
    integer(int32), intent(in) :: values(:)
    integer(int32) :: definable(size(values))

    definable = values
    call device_memcpy(definable, values_d, size(values), HOST_TO_DEVICE, sync=.true.)
  end subroutine write_integers

  function new_table(members) result(table_d)
    integer, intent(in) :: members(:)
    type(c_ptr) :: table_d

    table_d = c_null_ptr
    call device_alloc(table_d, size(members)*c_sizeof(table_d))
    call write_table(table_d, members)
  end function new_table

  subroutine write_table(table_d, members)
    type(c_ptr), intent(inout) :: table_d
    integer, intent(in) :: members(:)
    type(c_ptr), target :: table(size(members))
    type(c_ptr) :: table_address

    table = storage_d(members)
    table_address = c_loc(table)
    call device_memcpy(table_address, table_d, size(members)*c_sizeof(table_d), HOST_TO_DEVICE, sync=.true.)
  end subroutine write_table

end program device_math_test
