! The fundal module. Device pointers are only ever passed to the library, so this runs on every backend,
! except for one loop that runs when the first argument is "host".
#include "fundal.H"
#if !defined(DEVICEVAR) || !defined(DEVICEPTR) || !defined(OMPLOOP) || !defined(DEVMODULE)
#error "fundal.H must define all four directive macros"
#endif

module fundal_typed_cases
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use checks
  use fundal
  implicit none
  private
  public :: test_real64, test_real32, test_int64, test_int32, test_int16, test_int8
  public :: bounds_table, live_allocations

  ! An array of rank r takes the first r of each.
  integer, parameter :: lower_bounds(7) = [-2, 0, 1, 3, -1, 2, -5], all_extents(7) = [5, 3, 4, 2, 3, 2, 3]
  ! Names the type, rank and axes in the message of a failed check.
  character(60) :: context = ''

contains

#define ELEMENT real
#define CONVERT real

#define TEST_NAME test_real64
#define ELEMENT_KIND real64
#include "fundal_type_cases.inc"

#define TEST_NAME test_real32
#define ELEMENT_KIND real32
#include "fundal_type_cases.inc"

#undef ELEMENT
#undef CONVERT
#define ELEMENT integer
#define CONVERT int

#define TEST_NAME test_int64
#define ELEMENT_KIND int64
#include "fundal_type_cases.inc"

#define TEST_NAME test_int32
#define ELEMENT_KIND int32
#include "fundal_type_cases.inc"

#define TEST_NAME test_int16
#define ELEMENT_KIND int16
#include "fundal_type_cases.inc"

#define TEST_NAME test_int8
#define ELEMENT_KIND int8
#include "fundal_type_cases.inc"

  subroutine confirm(condition, name)
    logical, intent(in) :: condition
    character(*), intent(in) :: name

    call check(condition, name // trim(context))
  end subroutine confirm

  subroutine expect_bounds(found_lower, found_upper, lower, upper, name)
    integer, intent(in) :: found_lower(:), found_upper(:), lower(:), upper(:)
    character(*), intent(in) :: name

    call check_same([found_lower, found_upper], [lower, upper], 'the bounds after ' // name // trim(context))
  end subroutine expect_bounds

  integer(int64) function live_allocations()
    integer(int64) :: allocs

    call dev_get_alloc_stats(allocs=allocs)
    live_allocations = allocs
  end function live_allocations

  pure function bounds_table(lower, upper) result(table)
    integer, intent(in) :: lower(:), upper(:)
    integer(int32) :: table(2, size(lower))

    table(1, :) = lower
    table(2, :) = upper
  end function bounds_table

  pure function with_swapped(list, i, j) result(swapped)
    integer, intent(in) :: list(:), i, j
    integer :: swapped(size(list))

    swapped = list
    swapped(i) = list(j)
    swapped(j) = list(i)
  end function with_swapped

  ! Where each element of an array with axes i and j swapped lay in the original, both in storage order.
  pure function positions_before_swap(extents, i, j) result(positions)
    integer, intent(in) :: extents(:), i, j
    integer, allocatable :: positions(:)
    integer :: new_extents(size(extents)), old_strides(size(extents)), k, axis, rest

    new_extents = with_swapped(extents, i, j)
    old_strides = with_swapped([(product(extents(:axis - 1)), axis = 1, size(extents))], i, j)
    allocate (positions(product(extents)))
    do k = 1, size(positions)
      positions(k) = 1
      rest = k - 1
      do axis = 1, size(extents)
        positions(k) = positions(k) + mod(rest, new_extents(axis))*old_strides(axis)
        rest = rest/new_extents(axis)
      end do
    end do
  end function positions_before_swap

end module fundal_typed_cases

program fundal_test
  use, intrinsic :: iso_fortran_env, only: int16, int32, int64, real64
  use checks
  use fundal
  use fundal_typed_cases
  implicit none

  integer(int32) :: ierr

  call test_host_sections()  ! first, because copies must work without dev_init
  call test_init()
  call test_globals_and_constants()
  call test_queries()
  call test_real64('real64')
  call test_real32('real32')
  call test_int64('int64')
  call test_int32('int32')
  call test_int16('int16')
  call test_int8('int8')
  call test_device_sections()
  call test_empty_arrays()
  call test_mirrors()
  call test_statistics_and_report()
  call test_memory_status_file()
  call test_keywords()
  call test_policy_call()
  call test_refused_transposes()
  call test_refused_frees()
  call test_impossible_sizes()
  if (argument(1) == 'host') call test_own_loop()
  call check_same(live_allocations(), 0_int64, 'everything is freed at the end')
  print '(a)', 'fundal: ok'

contains

  subroutine test_host_sections()
    real(real64), pointer :: array_dev(:, :)
    real(real64) :: host(8, 6), expected(8, 6), section(4, 3), buf(4, 3)
    integer(int32) :: bb(2, 2), tb(2, 2)

    call dev_alloc(array_dev, [4, 3], ierr)
    call check(ierr == 0, 'dev_alloc before dev_init')
    host = reshape(ordinary_values(size(host), seed=1), shape(host))
    call dev_memcpy_to_device(array_dev, host(1:8:2, 2:6:2))
    call check_same(downloaded(array_dev), [host(1:8:2, 2:6:2)], 'an upload from a strided section')
    call dev_memcpy_to_device(array_dev, host(7:4:-1, 5:1:-2))
    call check_same(downloaded(array_dev), [host(7:4:-1, 5:1:-2)], 'an upload from a reversed section')

    section = reshape(ordinary_values(size(section), seed=2), shape(section))
    call dev_memcpy_to_device(array_dev, section)
    expected = host
    expected(2:8:2, 1:3) = section
    call dev_memcpy_from_device(host(2:8:2, 1:3), array_dev)
    call check_same([host], [expected], 'a download into a strided section')
    expected(4:1:-1, 6:4:-1) = section
    call dev_memcpy_from_device(host(4:1:-1, 6:4:-1), array_dev)
    call check_same([host], [expected], 'a download into a reversed section')

    bb = bounds_table([1, 1], [4, 3])
    tb = bounds_table([1, 1], [3, 4])
    buf = 0
    expected(7:3:-2, 2:5) = transpose(section)
    call dev_memcpy_from_device(bb, tb, host(7:3:-2, 2:5), array_dev, buf)
    call check_same([host], [expected], 'a transposed download into a section')
    call dev_memcpy_to_device(bb, tb, array_dev, host(1:7:3, 6:3:-1), buf)
    section = transpose(host(1:7:3, 6:3:-1))
    call check_same(downloaded(array_dev), [section], 'a transposed upload from a section')
    call dev_free(array_dev)
  end subroutine test_host_sections

  subroutine test_device_sections()
    real(real64), pointer :: array_dev(:, :)
    real(real64) :: expected(0:4, -1:2), column(5), columns(5, 2)

    call dev_alloc(array_dev, [4, 2], ierr, lbounds=[0, -1], init_value=9.0_real64)
    expected = 9
    column = ordinary_values(size(column), seed=3)
    columns = reshape(ordinary_values(size(columns), seed=4), shape(columns))

    call dev_memcpy_to_device(array_dev(:, 1:2), columns)
    expected(:, 1:2) = columns
    call dev_memcpy_to_device(array_dev(1:3, -1), column(3:5))
    expected(1:3, -1) = column(3:5)
    call check_same(downloaded(array_dev), [expected], 'uploads into contiguous device sections')
    call dev_memcpy_to_device(array_dev(:, 0), column(1:2))
    expected(0:1, 0) = column(1:2)
    call check_same(downloaded(array_dev), [expected], 'an upload has the size of its source')

    call dev_memcpy_from_device(columns, array_dev(:, 0:1))
    call check_same([columns], [expected(:, 0:1)], 'a download from a contiguous device section')
    column = 1
    call dev_memcpy_from_device(column, array_dev(2:4, 2))
    call check_same(column, [expected(2:4, 2), 1.0_real64, 1.0_real64], 'a download has the size of its source')
    call dev_free(array_dev)
  end subroutine test_device_sections

  subroutine test_empty_arrays()
    real(real64), pointer :: empty_dev(:, :)
    real(real64), allocatable :: assigned(:, :)
    real(real64) :: empty(3, 0), swapped(0, 3), buf(3, 0)
    integer(int32) :: bb(2, 2), tb(2, 2)

    call dev_alloc(empty_dev, [3, 0], ierr, init_value=1.0_real64)
    call check(ierr == 0 .and. associated(empty_dev), 'an empty allocation succeeds')
    call check_same(shape(empty_dev), [3, 0], 'the shape of an empty allocation')
    call dev_memcpy_from_device(empty, empty_dev, ierr)
    call check(ierr == 0, 'an empty download')
    call dev_memcpy_to_device(empty_dev, empty, ierr)
    call check(ierr == 0, 'an empty upload')

    bb = bounds_table([1, 1], [3, 0])
    tb = bounds_table([1, 1], [0, 3])
    call dev_memcpy_from_device(bb, tb, swapped, empty_dev, buf, ierr)
    call check(ierr == 0, 'an empty transposed download')
    call dev_assign_to_device(empty_dev, swapped, ierr)
    call check(ierr == 0, 'an empty dev_assign_to_device')
    call dev_assign_from_device(assigned, empty_dev)
    call check_same(shape(assigned), [0, 3], 'the shape after empty assignments')
    call dev_free(empty_dev, ierr=ierr)
    call check(ierr == 0 .and. .not. associated(empty_dev), 'an empty allocation is freed')
  end subroutine test_empty_arrays

  subroutine test_mirrors()
    real(real64), target :: mirrored(4, 3), uploaded(4, 3)
    integer(int16), target :: counts(5)

    mirrored = 0
    counts = 0
    call dev_alloc_unstr(fptr_dev=mirrored, init_value=2.5_real64)
    call dev_alloc_unstr(counts)
    call check_same(live_allocations(), 0_int64, 'mirrors are outside the statistics')
    call dev_memcpy_from_device_unstr(dst=mirrored)
    call check(all(mirrored == 2.5_real64), 'init_value of a mirror')

    uploaded = reshape(ordinary_values(size(uploaded), seed=5), shape(uploaded))
    mirrored = uploaded
    counts = 7
    call dev_memcpy_to_device_unstr(dst=mirrored)
    call dev_memcpy_to_device_unstr(counts)
    mirrored = 1
    counts = 1
    call dev_memcpy_from_device_unstr(mirrored)
    call dev_memcpy_from_device_unstr(counts)
    if (dev_get_device_type() == 0) then
      call check(all(mirrored == 1) .and. all(counts == 1), 'on the host a mirror is the array itself')
    else
      call check_same([mirrored], [uploaded], 'a mirror keeps what was uploaded')
      call check(all(counts == 7), 'each array has its own mirror')
    end if
    call dev_free_unstr(fptr=mirrored)
    call dev_free_unstr(counts)
  end subroutine test_mirrors

  subroutine test_init()
    integer(int32) :: devices
    logical :: on_host

    call dev_init()
    devices = dev_get_num_devices()
    call dev_set_device_num(0)
    on_host = argument(2) == 'auto'
    call check(dev_is_host_fallback() .eqv. on_host, 'only `auto` falls back')
    call check(devices >= 1, 'there is a device')
    call dev_init(require_device=.true., ierr=ierr)
    call check_same(ierr, merge(FUNDAL_ERR_NO_DEVICE, 0, on_host), 'dev_init when a device is required')
    call dev_init(local_rank=3*devices, require_device=.false., ierr=ierr)
    call check(ierr == 0, 'dev_init with a local rank')
    call check(dev_get_device_num() == 0, 'the device is the local rank modulo the count')
  end subroutine test_init

  subroutine test_globals_and_constants()
    integer(int32), pointer :: global
    integer(int32) :: original

    call check(mydev == dev_get_device_num(), 'mydev')
    call check(myhos == dev_get_host_num(), 'myhos')
    call check(devs_number == dev_get_num_devices(), 'devs_number')
    call check(devtype == dev_get_device_type(), 'devtype')
    call check(dev_memory_total > 0, 'dev_memory_total')
    call check(dev_memory_avail >= 0 .and. dev_memory_avail <= dev_memory_total, 'dev_memory_avail')
    call check(all([kind(mydev), kind(myhos), kind(devs_number), kind(local_comm), IDK] == int32), 'int32 globals')
    call check(all([kind(dev_memory_avail), kind(dev_memory_total)] == int64), 'int64 globals')
    call check(kind(devtype) == IDK, 'IDK')

    global => local_comm
    original = global
    global = 12345
    call check(local_comm == 12345, 'a global can be written through a pointer')
    local_comm = original

    call check_same([FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, FUNDAL_ERR_NO_DEVICE, FUNDAL_ERR_NOT_REGISTERED, &
                     FUNDAL_ERR_DEV_ID_MISMATCH], [101, 102, 103, 104], 'the error codes')
    call check_same([FUNDAL_ERR_NOT_CONTIGUOUS, FUNDAL_ERR_MEMCPY_FAILED, FUNDAL_DEVICE_HOST, FUNDAL_DEVICE_GPU], &
                    [105, 106, 0, 1], 'the codes of copies, and the device types')
    call check(dev_error_message(0) == 'no error' .and. index(dev_error_message(105), 'not contiguous') > 0 .and. &
               index(dev_error_message(106), 'failed copy') > 0, 'their messages')
    call check_same([FUNDAL_REGISTRY_OFF, FUNDAL_REGISTRY_WARN, FUNDAL_REGISTRY_ERROR], [0, 1, 2], 'the policies')
  end subroutine test_globals_and_constants

  subroutine test_queries()
    character(1000) :: description
    integer(int64) :: free, total, memory

    call check(devtype == 0 .or. devtype == 1, 'the device type is the host or a GPU')
    call dev_set_device_num(dev_num=0)
    call check(dev_get_device_num() == 0, 'dev_set_device_num')

    call dev_get_device_memory_info(mem_free=free, mem_total=total)
    call check(free >= 0 .and. free <= total, 'free memory is part of the total')
    call check_same(total, dev_memory_total, 'the total memory')

    description = ''
    call dev_get_property_string(0, description)
    call check(len_trim(description) > 0, 'the device has a description')
    call dev_get_property_string(dev_num=0, string=description, prefix='rank 0>', memory=memory)
    call check(index(description, 'rank 0>') == 1, 'the description starts with the prefix')
    call check(memory > 0 .and. memory <= total, 'the memory that comes with the description')
  end subroutine test_queries

  subroutine test_statistics_and_report()
    real(real64), pointer :: pressure_dev(:, :)
    integer(int16), pointer :: flags_dev(:)
    integer(int64) :: allocs, bytes

    call dev_alloc(pressure_dev, [10, 7], ierr, label='pressure')
    call dev_alloc(flags_dev, [11], ierr, label='wall flags')
    call dev_get_alloc_stats(allocs, bytes)
    call check_same([allocs, bytes], [2_int64, 8*70_int64 + 2*11], 'the statistics of two allocations')
    call dev_get_alloc_stats(allocs=allocs, bytes=bytes, dev_id=mydev)
    call check_same([allocs, bytes], [2_int64, 8*70_int64 + 2*11], 'the statistics of this device')
    call dev_get_alloc_stats(allocs=allocs, bytes=bytes, dev_id=mydev + 1)
    call check_same([allocs, bytes], [0_int64, 0_int64], 'the statistics of another device')
    call check(report_mentions('label="pressure"'), 'the report has the first label')
    call check(report_mentions('wall flags'), 'the report has the second label')

    call dev_free(pressure_dev)
    call dev_get_alloc_stats(allocs, bytes)
    call check_same([allocs, bytes], [1_int64, 22_int64], 'the statistics after a free')
    call check(.not. report_mentions('pressure'), 'the report leaves out what was freed')
    call dev_free(flags_dev)
  end subroutine test_statistics_and_report

  subroutine test_memory_status_file()
    character(60) :: file_name
    character(20) :: total
    integer(int64) :: ticks
    integer :: unit, first, second, with_total

    ! Runs on several backends may share a working directory.
    call system_clock(ticks)
    write (file_name, '(a, i0, a)') 'memory_status_', ticks, '.txt'
    write (total, '(i0)') dev_memory_total
    call save_memory_status(trim(file_name), 'before')
    call save_memory_status(trim(file_name))
    call save_memory_status(file_name=trim(file_name), tag='after')
    open (newunit=unit, file=trim(file_name), status='old')
    first = line_with(unit, 'before')
    second = line_with(unit, 'after')
    with_total = line_with(unit, trim(total))
    close (unit, status='delete')
    call check_same([first, second], [1, 3], 'save_memory_status appends a line for each call')
    call check_same(with_total, 1, 'save_memory_status writes the total')
  end subroutine test_memory_status_file

  subroutine test_keywords()
    real(real64), pointer :: plane_dev(:, :), cube_dev(:, :, :)
    real(real64), allocatable :: assigned(:, :)
    real(real64) :: plane(2, 3), swapped(3, 2), found(2, 3), plane_buf(2, 3)
    real(real64) :: cube(2, 3, 4), reversed(4, 3, 2), cube_buf(2, 3, 4)
    integer(int32) :: bb(2, 3), tb(2, 3)

    plane = reshape(ordinary_values(size(plane), seed=6), shape(plane))
    plane_buf = 0
    call dev_alloc(label='keywords', init_value=1.0_real64, lbounds=[1, 1], dev_id=mydev, ierr=ierr, &
                   ubounds=[9, 9], fptr_dev=plane_dev)
    call dev_alloc_replace(label='keywords', init_value=1.0_real64, lbounds=[1, 1], dev_id=mydev, ierr=ierr, &
                           ubounds=[2, 3], fptr_dev=plane_dev)
    call dev_memcpy_to_device(ierr=ierr, src=plane, dst=plane_dev)
    call dev_memcpy_from_device(ierr=ierr, src=plane_dev, dst=found)
    call check_same([found], [plane], 'plain copies by keyword')

    call dev_memcpy_from_device(ierr=ierr, buf=plane_buf, src=plane_dev, dst=swapped, &
                                tb=bounds_table([1, 1], [3, 2]), bb=bounds_table([1, 1], [2, 3]))
    swapped = -swapped
    call dev_memcpy_to_device(ierr=ierr, buf=plane_buf, src=swapped, dst=plane_dev, &
                              tb=bounds_table([1, 1], [3, 2]), bb=bounds_table([1, 1], [2, 3]))
    call check_same(downloaded(plane_dev), [-plane], 'transposed copies by keyword at rank 2')

    call dev_assign_to_device(ierr=ierr, src=plane, dst=plane_dev)
    call dev_assign_from_device(ij=[1, 2], src=plane_dev, dst=assigned)
    call dev_assign_to_device(ierr=ierr, src=assigned, dst=plane_dev, lbounds=[0, 0])
    call dev_assign_from_device(src=plane_dev, dst=assigned, lbounds=[5, 5])
    call dev_assign_to_device(ierr=ierr, ij=[1, 2], src=assigned, dst=plane_dev)
    call dev_assign_from_device(src=plane_dev, dst=assigned)
    call check_same([assigned], [plane], 'assignments by keyword')
    call dev_free(ierr=ierr, dev_id=mydev, fptr=plane_dev)
    call check(ierr == 0 .and. .not. associated(plane_dev), 'dev_free by keyword')

    bb = bounds_table([1, 1, 1], shape(cube))
    tb = bounds_table([1, 1, 1], shape(reversed))
    reversed = reshape(ordinary_values(size(reversed), seed=7), shape(reversed))
    cube_buf = 0
    call dev_alloc(cube_dev, shape(cube), ierr)
    call dev_memcpy_to_device(ierr=ierr, buf=cube_buf, src=reversed, dst=cube_dev, tb=tb, ij=[1, 3], bb=bb)
    call dev_memcpy_from_device(cube, cube_dev)
    call check_same(cube(2, 1, :), reversed(:, 1, 2), 'host(k, j, i) is device(i, j, k)')
    reversed = 0
    call dev_memcpy_from_device(ierr=ierr, buf=cube_buf, src=cube_dev, dst=reversed, tb=tb, ij=[1, 3], bb=bb)
    call check_same([reversed], ordinary_values(size(reversed), seed=7), 'transposed copies by keyword at rank 3')
    call dev_free(cube_dev)
  end subroutine test_keywords

  ! A device section with gaps tells the policies off and warn apart.
  subroutine test_policy_call()
    real(real64), pointer :: array_dev(:)
    real(real64) :: found(3)

    call dev_alloc(array_dev, [6], ierr, init_value=4.0_real64)
    found = 0
    call dev_set_registry_policy(name='off', ierr=ierr)
    call check(ierr == 0, 'the policy can be set')
    call dev_set_registry_policy('lenient', ierr)
    call check(ierr /= 0, 'an unknown policy is refused')
    call dev_memcpy_from_device(found, array_dev(::2), ierr)
    call check(ierr == 0 .and. all(found == 4), 'the policy is still off')

    found = 0
    call dev_set_registry_policy('warn')
    call dev_memcpy_from_device(found, array_dev(::2), ierr)
    call check(ierr == 105 .and. all(found == 0), 'the policy is warn again')
    call dev_free(array_dev)
  end subroutine test_policy_call

  subroutine test_refused_transposes()
    call expect_refusal('axis 0', [2, 3, 4], [0, 1], [4, 3, 2])
    call expect_refusal('an axis beyond the rank', [2, 3, 4], [1, 4], [4, 3, 2])
    call expect_refusal('axes that do not match the bounds', [2, 3, 4], [1, 2], [4, 3, 2])
    call expect_refusal('host bounds that are not swapped', [2, 3, 4], [1, 3], [2, 3, 4])
    call expect_refusal('bounds larger than both arrays', [2, 3, 5], [1, 3], [5, 3, 2])
    call expect_refused_assignment()
  end subroutine test_refused_transposes

  ! The arrays would fit the device bounds (2, 3, 4), the axes (1, 3) and the host bounds (4, 3, 2).
  subroutine expect_refusal(name, device_upper, ij, host_upper)
    character(*), intent(in) :: name
    integer(int32), intent(in) :: device_upper(3), ij(2), host_upper(3)
    real(real64), pointer :: cube_dev(:, :, :)
    real(real64) :: host(4, 3, 2), found(2, 3, 4), buf(2, 3, 4)
    integer(int32) :: bb(2, 3), tb(2, 3)

    call dev_alloc(cube_dev, shape(found), ierr, init_value=1.0_real64)
    host = 2
    buf = 3
    bb = bounds_table([1, 1, 1], device_upper)
    tb = bounds_table([1, 1, 1], host_upper)
    call dev_memcpy_to_device(bb, ij, tb, cube_dev, host, buf, ierr)
    call check(ierr /= 0, 'an upload refuses ' // name)
    call dev_memcpy_from_device(bb, ij, tb, host, cube_dev, buf, ierr)
    call check(ierr /= 0, 'a download refuses ' // name)
    call dev_memcpy_from_device(found, cube_dev)
    call check(all(found == 1) .and. all(host == 2) .and. all(buf == 3), 'nothing changes with ' // name)
    call dev_free(cube_dev)
  end subroutine expect_refusal

  subroutine expect_refused_assignment()
    real(real64), pointer :: array_dev(:, :)
    real(real64) :: host(4, 5)

    call dev_alloc(array_dev, [2, 3], ierr, init_value=1.0_real64)
    host = 2
    call dev_assign_to_device(array_dev, host, [1, 3], ierr)
    call check(ierr /= 0, 'dev_assign_to_device refuses an axis beyond the rank')
    call check(associated(array_dev), 'a refused assignment keeps its destination')
    call check_same(downloaded(array_dev), spread(1.0_real64, 1, 6), 'a refused assignment changes nothing')
    call dev_free(array_dev)
  end subroutine expect_refused_assignment

  subroutine test_refused_frees()
    real(real64), pointer :: array_dev(:, :), stale_dev(:, :)

    call dev_alloc(array_dev, [2, 3], ierr, init_value=1.0_real64)
    call dev_free(array_dev, mydev + 1, ierr)
    call check_same(ierr, FUNDAL_ERR_DEV_ID_MISMATCH, 'dev_free on the wrong device')
    call check(associated(array_dev), 'a refused free keeps the pointer')
    call check_same(downloaded(array_dev), spread(1.0_real64, 1, 6), 'a refused free keeps the data')

    stale_dev => array_dev
    call dev_free(array_dev)
    call dev_free(stale_dev, ierr=ierr)
    call check_same(ierr, FUNDAL_ERR_NOT_REGISTERED, 'a double free')
    call dev_free(array_dev, ierr=ierr)
    call check(ierr == 0, 'freeing null does nothing')
  end subroutine test_refused_frees

  subroutine test_impossible_sizes()
    real(real64), pointer :: array_dev(:, :, :)

    nullify (array_dev)
    call dev_alloc(array_dev, [2**20, 2**20, 2**15], ierr)
    call check_same(ierr, FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, 'more memory than any device has')
    ! Unchecked arithmetic would wrap this size to 0.
    call dev_alloc(array_dev, [2**30, 2**30, 2**30], ierr)
    call check_same(ierr, FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, 'a size that overflows')
    call check(.not. associated(array_dev), 'a failed allocation gives no pointer')
    call check_same(live_allocations(), 0_int64, 'a failed allocation is not counted')
  end subroutine test_impossible_sizes

  subroutine test_own_loop()
    real(real64), pointer :: array_dev(:, :)
    real(real64) :: host(-1:3, 0:2), expected(-1:3, 0:2)
    integer :: i, j

    call check(dev_get_device_type() == 0, 'the backend is the host')
    host = reshape(ordinary_values(size(host), seed=8), shape(host))
    do j = 0, 2
      do i = -1, 3
        expected(i, j) = 2*host(i, j) + real(i + 10*j, real64)
      end do
    end do

    call dev_assign_to_device(lbound(host), array_dev, host)
    !$acc parallel loop independent DEVICEVAR(array_dev)
    !$omp OMPLOOP DEVICEPTR(array_dev)
    do j = 0, 2
      do i = -1, 3
        array_dev(i, j) = 2*array_dev(i, j) + real(i + 10*j, real64)
      end do
    end do
    call check_same(downloaded(array_dev), [expected], 'a plain loop between an upload and a download')
    call dev_free(array_dev)
  end subroutine test_own_loop

  ! The dummy is a pointer so that the compiler never copies the device array.
  function downloaded(array_dev) result(values)
    real(real64), pointer, intent(in) :: array_dev(:, :)
    real(real64) :: values(size(array_dev))
    real(real64) :: host(size(array_dev, 1), size(array_dev, 2))

    call dev_memcpy_from_device(host, array_dev)
    values = reshape(host, [size(host)])
  end function downloaded

  logical function report_mentions(text)
    character(*), intent(in) :: text
    integer :: unit

    open (newunit=unit, status='scratch')
    call dev_alloc_report(unit=unit)
    report_mentions = line_with(unit, text) > 0
    close (unit)
  end function report_mentions

  ! The number of the first line that holds the text, or 0.
  function line_with(unit, text) result(number)
    integer, intent(in) :: unit
    character(*), intent(in) :: text
    integer :: number, status
    character(500) :: line

    rewind (unit)
    number = 0
    do
      read (unit, '(a)', iostat=status) line
      if (status /= 0) exit
      number = number + 1
      if (index(line, text) > 0) return
    end do
    number = 0
  end function line_with

end program fundal_test
