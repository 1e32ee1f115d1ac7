!> Every routine of the module devmath beside a plain loop, in the precision REAL_KIND.
program routines_test
  use, intrinsic :: iso_fortran_env, only: real64
  use, intrinsic :: ieee_arithmetic
  use checks
  use devmath
  implicit none
  integer, parameter :: wp = REAL_KIND, longest = 2500
  real(wp), parameter :: s(0:4) = [1.7_wp, -0.3_wp, 0.9_wp, 2.1_wp, 1.3_wp]
  ! The vectors as they start, as the plain loops leave them, and on the device.
  real(wp) :: start(longest + 1, 0:8), h(longest + 1, 0:8)
  real(wp), pointer :: device(:, :), d(:, :)
  integer :: k

  call devmath_alloc(device, shape(h))
  d(1:, 0:) => device
  do k = 0, 8
    start(:, k) = real(ordinary_values(longest + 1, k + 1), wp)
  end do
  call with_length(0, 0)
  call with_length(1, 0)
  call with_length(700, longest)
  call with_length(longest, 900)
  call devmath_free(device)
  print '(a)', 'the routines of devmath pass'

contains

  subroutine with_length(n, entries)
    integer, intent(in) :: n, entries
    real(wp) :: totals(6)
    integer :: indices(entries), i
    type(devmath_mask) :: mask

    call refill(start)
    h(:n, 0) = h(:n, 0) + ((((h(:n, 1)*s(0) + h(:n, 2)*s(1)) + h(:n, 3)*s(2)) + h(:n, 4)*s(3)) + h(:n, 5)*s(4))
    call devmath_add2s2_many(d(:n, 0), d(:n, 1:), s)
    call compare('add2s2_many')
    call devmath_glsc3_many(totals, d(:n, 0), d(:n, 2:), d(:n, 1))
    call check_same(totals, [(sum_of((h(:n, 0)*h(:n, i))*h(:n, 1)), i=2, 7)], 'glsc3_many')

    indices = [(1 + mod(i*i + i/3, max(n, 1)), i=1, entries)]
    call devmath_mask_create(mask, indices, n)
    call each_routine(n, indices, mask)
    call devmath_release(mask)
  end subroutine

  subroutine refill(values)
    real(wp), intent(in) :: values(:, :)

    h = values
    call devmath_upload(d, h)
  end subroutine

  !> Checks all of every vector, and puts them back as they started.
  subroutine compare(name)
    character(*), intent(in) :: name
    real(wp), allocatable :: found(:, :)

    allocate (found, mold=h)
    call devmath_download(found, d)
    call check_same(pack(found, .true.), pack(h, .true.), name)
    call refill(start)
  end subroutine

  real(wp) function sum_of(terms)
    real(wp), intent(in) :: terms(:)

    sum_of = real(ordered_sum(real(terms, real64)), wp)
  end function

  real(wp) function norm_of(terms)
    real(wp), intent(in) :: terms(:)

    norm_of = real(sqrt(ordered_sum(real(terms*terms, real64))), wp)
  end function

  real(wp) function max_of(terms)
    real(wp), intent(in) :: terms(:)

    max_of = merge(maxval(terms), ieee_value(s(0), ieee_negative_inf), size(terms) > 0)
  end function

  real(wp) function min_of(terms)
    real(wp), intent(in) :: terms(:)

    min_of = -max_of(-terms)
  end function

  ! Generated from here on: edit src/routines/table.txt or the template, and run devmath-generate.
  subroutine each_routine(n, indices, mask)
    integer, intent(in) :: n, indices(:)
    type(devmath_mask), intent(in) :: mask
    integer :: i, m

    m = size(indices)
    do i = 1, n; h(i, 0) = h(i, 1); end do; call devmath_copy(d(:n, 0), d(:n, 1)); call compare('copy')
    do i = 1, n; h(i, 0) = 0; end do; call devmath_rzero(d(:n, 0)); call compare('rzero')
    do i = 1, n; h(i, 0) = 1; end do; call devmath_rone(d(:n, 0)); call compare('rone')
    do i = 1, n; h(i, 0) = s(0); end do; call devmath_cfill(d(:n, 0), s(0)); call compare('cfill')
    do i = 1, n; h(i, 0) = s(0) * h(i, 0); end do; call devmath_cmult(d(:n, 0), s(0)); call compare('cmult')
    do i = 1, n; h(i, 0) = s(0) * h(i, 1); end do; call devmath_cmult2(d(:n, 0), d(:n, 1), s(0)); call compare('cmult2')
    do i = 1, n; h(i, 0) = s(0) / h(i, 0); end do; call devmath_cdiv(d(:n, 0), s(0)); call compare('cdiv')
    do i = 1, n; h(i, 0) = s(0) / h(i, 1); end do; call devmath_cdiv2(d(:n, 0), d(:n, 1), s(0)); call compare('cdiv2')
    do i = 1, n; h(i, 0) = h(i, 0) + s(0); end do; call devmath_cadd(d(:n, 0), s(0)); call compare('cadd')
    do i = 1, n; h(i, 0) = h(i, 1) + s(0); end do; call devmath_cadd2(d(:n, 0), d(:n, 1), s(0)); call compare('cadd2')
    do i = 1, n; h(i, 0) = h(i, 0) + h(i, 1); end do; call devmath_add2(d(:n, 0), d(:n, 1)); call compare('add2')
    do i = 1, n; h(i, 0) = h(i, 1) + h(i, 2); end do; call devmath_add3(d(:n, 0), d(:n, 1), d(:n, &
        2)); call compare('add3')
    do i = 1, n; h(i, 0) = (h(i, 1) + h(i, 2)) + h(i, 3); end do; call devmath_add4(d(:n, 0), d(:n, 1), d(:n, 2), &
        d(:n, 3)); call compare('add4')
    do i = 1, n; h(i, 0) = h(i, 0) - h(i, 1); end do; call devmath_sub2(d(:n, 0), d(:n, 1)); call compare('sub2')
    do i = 1, n; h(i, 0) = h(i, 1) - h(i, 2); end do; call devmath_sub3(d(:n, 0), d(:n, 1), d(:n, &
        2)); call compare('sub3')
    do i = 1, n; h(i, 0) = s(0) * h(i, 0) + h(i, 1); end do; call devmath_add2s1(d(:n, 0), d(:n, 1), &
        s(0)); call compare('add2s1')
    do i = 1, n; h(i, 0) = h(i, 0) + s(0) * h(i, 1); end do; call devmath_add2s2(d(:n, 0), d(:n, 1), &
        s(0)); call compare('add2s2')
    do i = 1, n; h(i, 0) = h(i, 0) + s(0) * (h(i, 1) * h(i, 1)); end do; call devmath_addsqr2s2(d(:n, 0), d(:n, 1), &
        s(0)); call compare('addsqr2s2')
    do i = 1, n; h(i, 0) = s(0) * h(i, 1) + s(1) * h(i, 2); end do; call devmath_add3s2(d(:n, 0), d(:n, 1), d(:n, 2), &
        s(0), s(1)); call compare('add3s2')
    do i = 1, n; h(i, 0) = (s(0) * h(i, 1) + s(1) * h(i, 2)) + s(2) * h(i, 3); end do; call devmath_add4s3(d(:n, 0), &
        d(:n, 1), d(:n, 2), d(:n, 3), s(0), s(1), s(2)); call compare('add4s3')
    do i = 1, n; h(i, 0) = (((h(i, 0) + s(0) * h(i, 1)) + s(1) * h(i, 2)) + s(2) * h(i, 3)) + s(3) * h(i, &
        4); end do; call devmath_add5s4(d(:n, 0), d(:n, 1), d(:n, 2), d(:n, 3), d(:n, 4), s(0), s(1), s(2), &
            s(3)); call compare('add5s4')
    do i = 1, n; h(i, 0) = 1 / h(i, 0); end do; call devmath_invcol1(d(:n, 0)); call compare('invcol1')
    do i = 1, n; h(i, 0) = h(i, 0) / h(i, 1); end do; call devmath_invcol2(d(:n, 0), d(:n, 1)); call compare('invcol2')
    do i = 1, n; h(i, 0) = h(i, 1) / h(i, 2); end do; call devmath_invcol3(d(:n, 0), d(:n, 1), d(:n, &
        2)); call compare('invcol3')
    do i = 1, n; h(i, 0) = h(i, 0) * h(i, 1); end do; call devmath_col2(d(:n, 0), d(:n, 1)); call compare('col2')
    do i = 1, n; h(i, 0) = h(i, 1) * h(i, 2); end do; call devmath_col3(d(:n, 0), d(:n, 1), d(:n, &
        2)); call compare('col3')
    do i = 1, n; h(i, 0) = h(i, 0) - h(i, 1) * h(i, 2); end do; call devmath_subcol3(d(:n, 0), d(:n, 1), d(:n, &
        2)); call compare('subcol3')
    do i = 1, n; h(i, 0) = h(i, 0) + h(i, 1) * h(i, 2); end do; call devmath_addcol3(d(:n, 0), d(:n, 1), d(:n, &
        2)); call compare('addcol3')
    do i = 1, n; h(i, 0) = h(i, 0) + (h(i, 1) * h(i, 2)) * h(i, 3); end do; call devmath_addcol4(d(:n, 0), d(:n, 1), &
        d(:n, 2), d(:n, 3)); call compare('addcol4')
    do i = 1, n; h(i, 0) = h(i, 0) + (s(0) * h(i, 1)) * h(i, 2); end do; call devmath_addcol3s2(d(:n, 0), d(:n, 1), &
        d(:n, 2), s(0)); call compare('addcol3s2')
    do i = 1, n; h(i, 0) = abs(h(i, 0)); end do; call devmath_absval(d(:n, 0)); call compare('absval')
    call refill(abs(start))
    do i = 1, n; h(i, 0) = sqrt(h(i, 0)); end do; call devmath_sqrt_inplace(d(:n, 0)); call compare('sqrt_inplace')
    do i = 1, n; h(i, 0) = max(h(i, 0), h(i, 1)); end do; call devmath_pwmax2(d(:n, 0), d(:n, &
        1)); call compare('pwmax2')
    do i = 1, n; h(i, 0) = max(h(i, 1), h(i, 2)); end do; call devmath_pwmax3(d(:n, 0), d(:n, 1), d(:n, &
        2)); call compare('pwmax3')
    do i = 1, n; h(i, 0) = max(h(i, 0), s(0)); end do; call devmath_cpwmax2(d(:n, 0), s(0)); call compare('cpwmax2')
    do i = 1, n; h(i, 0) = max(h(i, 1), s(0)); end do; call devmath_cpwmax3(d(:n, 0), d(:n, 1), &
        s(0)); call compare('cpwmax3')
    do i = 1, n; h(i, 0) = min(h(i, 0), h(i, 1)); end do; call devmath_pwmin2(d(:n, 0), d(:n, &
        1)); call compare('pwmin2')
    do i = 1, n; h(i, 0) = min(h(i, 1), h(i, 2)); end do; call devmath_pwmin3(d(:n, 0), d(:n, 1), d(:n, &
        2)); call compare('pwmin3')
    do i = 1, n; h(i, 0) = min(h(i, 0), s(0)); end do; call devmath_cpwmin2(d(:n, 0), s(0)); call compare('cpwmin2')
    do i = 1, n; h(i, 0) = min(h(i, 1), s(0)); end do; call devmath_cpwmin3(d(:n, 0), d(:n, 1), &
        s(0)); call compare('cpwmin3')
    do i = 1, n; h(i, 0) = (h(i, 1) * h(i, 4) + h(i, 2) * h(i, 5)) + h(i, 3) * h(i, &
        6); end do; call devmath_vdot3(d(:n, 0), d(:n, 1), d(:n, 2), d(:n, 3), d(:n, 4), d(:n, 5), d(:n, &
            6)); call compare('vdot3')
    do i = 1, n; h(i, :2) = [h(i, 4) * h(i, 8) - h(i, 5) * h(i, 7), h(i, 5) * h(i, 6) - h(i, 3) * h(i, 8), h(i, &
        3) * h(i, 7) - h(i, 4) * h(i, 6)]; end do; call devmath_vcross(d(:n, 0), d(:n, 1), d(:n, 2), d(:n, 3), d(:n, &
            4), d(:n, 5), d(:n, 6), d(:n, 7), d(:n, 8)); call compare('vcross')
    do i = 1, n; h(i, 0) = s(0) * h(i, 0) + s(1); end do; call devmath_affine(d(:n, 0), s(0), &
        s(1)); call compare('affine')
    call check_same(devmath_vlsc3(d(:n, 0), d(:n, 1), d(:n, 2)), sum_of([((h(i, 0) * h(i, 1)) * h(i, 2), i=1, n)]), &
        'vlsc3')
    call check_same(devmath_glsum(d(:n, 0)), sum_of([(h(i, 0), i=1, n)]), 'glsum')
    call check_same(devmath_glsc2(d(:n, 0), d(:n, 1)), sum_of([(h(i, 0) * h(i, 1), i=1, n)]), 'glsc2')
    call check_same(devmath_glsc3(d(:n, 0), d(:n, 1), d(:n, 2)), sum_of([((h(i, 0) * h(i, 1)) * h(i, 2), i=1, n)]), &
        'glsc3')
    call check_same(devmath_glsubnorm(d(:n, 0), d(:n, 1)), norm_of([(h(i, 0) - h(i, 1), i=1, n)]), 'glsubnorm')
    call check_same(devmath_glmax(d(:n, 0)), max_of([(h(i, 0), i=1, n)]), 'glmax')
    call check_same(devmath_glmin(d(:n, 0)), min_of([(h(i, 0), i=1, n)]), 'glmin')
    do i = 1, m; h(indices(i), 0) = h(indices(i), 1); end do; call devmath_masked_copy(d(:n, 0), d(:n, 1), &
        mask); call compare('masked_copy')
    do i = 1, m; h(i, 0) = h(indices(i), 1); end do; call devmath_masked_gather_copy(d(:m, 0), d(:n, 1), &
        mask); call compare('masked_gather_copy')
    do i = 1, m; h(indices(i), 0) = h(i, 1); end do; call devmath_masked_scatter_copy(d(:n, 0), d(:m, 1), &
        mask); call compare('masked_scatter_copy')
    do i = 1, m; h(indices(i), 0) = h(indices(i), 0) + h(i, 1); end do; call devmath_masked_scatter_add(d(:n, 0), &
        d(:m, 1), mask); call compare('masked_scatter_add')
    do i = 1, m; h(indices(i), 0) = s(0); end do; call devmath_cfill_mask(d(:n, 0), s(0), &
        mask); call compare('cfill_mask')
    do i = 1, m; h(indices(i), 0) = h(indices(i), 0) + s(0); end do; call devmath_cadd_mask(d(:n, 0), s(0), &
        mask); call compare('cadd_mask')
    do i = 1, m; h(indices(i), 0) = 1 / h(indices(i), 0); end do; call devmath_invcol1_mask(d(:n, 0), &
        mask); call compare('invcol1_mask')
    do i = 1, m; h(indices(i), 0) = h(indices(i), 0) * h(indices(i), 1); end do; call devmath_col2_mask(d(:n, 0), &
        d(:n, 1), mask); call compare('col2_mask')
    do i = 1, m; h(indices(i), 0) = h(indices(i), 1) * h(indices(i), 2); end do; call devmath_col3_mask(d(:n, 0), &
        d(:n, 1), d(:n, 2), mask); call compare('col3_mask')
    do i = 1, m; h(indices(i), 0) = h(indices(i), 1) - h(indices(i), 2); end do; call devmath_sub3_mask(d(:n, 0), &
        d(:n, 1), d(:n, 2), mask); call compare('sub3_mask')
  end subroutine
end program
