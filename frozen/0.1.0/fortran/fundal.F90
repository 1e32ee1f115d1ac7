#include "fundal.H"
#if !defined(DEVICEVAR) || !defined(DEVICEPTR) || !defined(OMPLOOP) || !defined(DEVMODULE)
#error fundal.H has lost a macro
#endif

!> A program written against the FUNDAL module of 0.1.0. It passes arguments by keyword, to hold their names.
program uses_fundal
  use, intrinsic :: iso_c_binding, only: c_associated
  use, intrinsic :: iso_fortran_env, only: int8, int64, real32, real64
  use fundal
  use transcript
  implicit none
  integer :: ierr

  call devices()
  call copies()
  call assignments()
  call mirrors()
  call refusals()

contains

  subroutine devices()
    integer(int64) :: free, total, memory
    integer(IDK) :: kind_of_device
    character(999) :: properties

    call dev_init(local_rank=0, require_device=.false., ierr=ierr)
    call dev_set_device_num(dev_num=0)
    kind_of_device = dev_get_device_type()
    call show('device', [ierr, mydev, dev_get_device_num()])
    call dev_get_device_memory_info(mem_free=free, mem_total=total)
    call dev_get_property_string(dev_num=0, string=properties, prefix='> ', memory=memory)
    call show('queries', merge(1, 0, [devtype == kind_of_device, devs_number == dev_get_num_devices(), &
                                      myhos == dev_get_host_num(), dev_memory_total == total, free <= total, &
                                      devtype == FUNDAL_DEVICE_HOST .or. .not. dev_is_host_fallback(), &
                                      properties(:2) == '> ']))
    call show('constants', [FUNDAL_ERR_FPTR_DEV_NOT_ALLOCATED, FUNDAL_ERR_NO_DEVICE, FUNDAL_ERR_NOT_REGISTERED, &
                            FUNDAL_ERR_DEV_ID_MISMATCH, FUNDAL_ERR_NOT_CONTIGUOUS, FUNDAL_ERR_MEMCPY_FAILED, &
                            FUNDAL_REGISTRY_OFF, FUNDAL_REGISTRY_WARN, FUNDAL_REGISTRY_ERROR, FUNDAL_DEVICE_HOST, &
                            FUNDAL_DEVICE_GPU, local_comm])
  end subroutine

  subroutine copies()
    integer, parameter :: bb(2, 3) = reshape([-1, 2, 1, 11, 0, 24], [2, 3]), tb(2, 3) = bb(:, [3, 2, 1])
    real(real64), pointer :: a(:, :, :)
    real(real32), pointer :: matrix(:, :)
    real(real64) :: host(4, 11, 25), turned(25, 11, 4), buffer(4, 11, 25)
    real(real32) :: wide(11, 4), tall(4, 11)
    integer(int64) :: allocs, bytes

    call dev_alloc(fptr_dev=a, ubounds=bb(2, :), ierr=ierr, dev_id=mydev, lbounds=bb(1, :), init_value=0.1d0, label='a')
    call dev_get_alloc_stats(allocs=allocs, bytes=bytes, dev_id=mydev)
    call show('allocated', [ierr, lbound(a), ubound(a), int(allocs), int(bytes)])
    call dev_memcpy_from_device(dst=host, src=a, ierr=ierr)
    call show('initial', [host])
    call dev_memcpy_to_device(dst=a, src=reshape(samples(1, n), shape(a)), ierr=ierr)
    call dev_memcpy_from_device(bb=bb, ij=[1, 3], tb=tb, dst=turned, src=a, buf=buffer, ierr=ierr)
    call show('swapped', [turned])
    call dev_memcpy_to_device(bb=bb, ij=[1, 3], tb=tb, dst=a, src=turned(25:1:-1, :, :), buf=buffer, ierr=ierr)
    call dev_memcpy_from_device(host, a)
    call show('swapped back', [host])

    call dev_alloc(matrix, [1, 1], ierr)
    call dev_alloc_replace(fptr_dev=matrix, ubounds=bb(2, :2), ierr=ierr, lbounds=bb(1, :2))
    wide = reshape(real(samples(2, 44), real32), shape(wide))
    call dev_memcpy_to_device(bb=bb(:, :2), tb=bb(:, [2, 1]), dst=matrix, src=wide, buf=tall, ierr=ierr)
    call dev_memcpy_from_device(tall, matrix)
    call show('matrix', [tall])
    call dev_free(fptr=a, dev_id=mydev, ierr=ierr)
    call dev_free(matrix)
    call dev_get_alloc_stats(allocs, bytes)
    call show('freed', [ierr, int(allocs), int(bytes), merge(1, 0, associated(a))])
  end subroutine

  subroutine assignments()
    integer(int8), pointer :: a(:, :)
    integer(int64), pointer :: deep(:, :, :, :, :, :, :)
    integer(int8), allocatable :: back(:, :)
    integer(int64), allocatable :: deep_back(:, :, :, :, :, :, :)
    integer :: i

    nullify (a, deep)
    call dev_assign_to_device(lbounds=[0, -2], dst=a, src=reshape([(int(i, int8), i=1, 6)], [2, 3]), ierr=ierr)
    call dev_assign_from_device(dst=back, src=a, ij=[1, 2])
    call show('assigned', [lbound(a), shape(back), int(back)])
    call dev_assign_to_device(dst=deep, src=reshape([(int(i, int64), i=1, 12)], [2, 1, 1, 3, 1, 1, 2]), ij=[1, 4])
    call dev_assign_from_device(dst=deep_back, src=deep)
    call show('rank 7', [shape(deep_back), int(deep_back)])
  end subroutine

  subroutine mirrors()
    real(real64), target :: a(n)

    call dev_alloc_unstr(fptr_dev=a, init_value=0.3d0)
    call dev_memcpy_from_device_unstr(dst=a)
    call show('mirror', a)
    call dev_memcpy_to_device_unstr(dst=a)
    call show('has an address', [merge(1, 0, c_associated(devmath_mirror(array=a)))])
    call dev_free_unstr(fptr=a)
  end subroutine

  subroutine refusals()
    real(real64), pointer :: a(:), stale(:)
    real(real64) :: host(9)
    integer :: unit

    host = 0
    call dev_alloc(a, [8], ierr)
    ! The program runs with FUNDAL_REGISTRY=off.
    call dev_memcpy_to_device(a(::2), host(:4), ierr)
    call show('gaps under off', [ierr])
    call dev_set_registry_policy(name='warn', ierr=ierr)
    call dev_memcpy_to_device(a(::2), host(:4), ierr)
    call show('gaps under warn', [ierr, min(len_trim(dev_error_message(ierr=ierr)), 1)])
    call dev_memcpy_to_device(a, host, ierr)
    call show('past the end', [ierr])
    call dev_free(a, dev_id=mydev + 1, ierr=ierr)
    call show('wrong device', [ierr])

    open (newunit=unit, status='scratch')
    call dev_alloc_report(unit=unit)
    call save_memory_status(file_name='memory.txt', tag='frozen')
    stale => a
    call dev_free(a)
    call dev_free(stale, ierr=ierr)
    call show('freed twice', [ierr])
  end subroutine
end program
