! Device memory that another library uses too, on a stream of its own. It needs the backend `cuda`.
program other_library_test
  use, intrinsic :: iso_fortran_env, only: int32, real32
  use checks
  use device
  use devmath
  use fundal, only: dev_alloc_unstr, dev_free_unstr, devmath_mirror
  implicit none

  interface
    subroutine other_open() bind(c)
    end subroutine
    subroutine other_write(address, value) bind(c)
      import
      type(c_ptr), value :: address
      integer(c_int), value :: value
    end subroutine
    subroutine other_read(address) bind(c)
      import
      type(c_ptr), value :: address
    end subroutine
    subroutine other_wait() bind(c)
    end subroutine
    integer(c_int) function other_seen() bind(c)
      import
    end function
  end interface

  call device_init()
  call other_open()
  call test_new_memory()
  call test_device_sync()
  call test_free()
  call test_fields()
  print '(a)', 'other library: ok'

contains

  ! Leaves the other library with a 7 at the address, and with a read of it queued.
  subroutine occupy(address)
    type(c_ptr), intent(in) :: address

    call other_write(address, 7)
    call other_read(address)
  end subroutine occupy

  subroutine test_new_memory()
    integer(int32), target :: found(1)
    integer(int32), pointer :: a(:)
    type(c_ptr) :: x_d

    call device_alloc(x_d, 4_c_size_t)
    call other_write(x_d, 7)
    call other_wait()
    call device_memcpy(found, x_d, 1, DEVICE_TO_HOST, sync=.true.)
    call check_same(found(1), 7, 'the zeros do not erase a write that follows the allocation')
    call device_free(x_d)

    call devmath_alloc(a, [1], value=3)
    call other_read(c_loc(a))
    call other_wait()
    call check_same(other_seen(), 3, 'an array has its value on return')
    call devmath_free(a)
  end subroutine test_new_memory

  subroutine test_device_sync()
    type(c_ptr) :: x_d

    call device_alloc(x_d, 4_c_size_t)
    call occupy(x_d)
    call device_sync()
    call check_same(other_seen(), 7, 'device_sync waits for the whole device')
    call device_free(x_d)
  end subroutine test_device_sync

  subroutine test_free()
    integer(int32), target :: host(1)
    integer(int32), pointer :: pinned(:)
    type(c_ptr) :: x_d

    call device_alloc(x_d, 4_c_size_t)
    call devmath_alloc_pinned(pinned, [1])
    call occupy(x_d)
    call devmath_free(pinned)
    call check_same(other_seen(), 7, 'freeing pinned memory waits for the whole device')

    call occupy(x_d)
    call device_free(x_d)
    call check_same(other_seen(), 7, 'freeing waits for the whole device')

    call dev_alloc_unstr(host)
    call occupy(devmath_mirror(host))
    call dev_free_unstr(host)
    call check_same(other_seen(), 7, 'freeing a mirror waits for the whole device')
  end subroutine test_free

  subroutine test_fields()
    type(devmath_field_pool) :: pool
    type(devmath_field) :: field
    real(real32), pointer :: elements(:)

    call devmath_field_pool_create(pool, DEVMATH_F32, [2, 2, 2], 16)
    call pool%take(field, DEVMATH_DIR_X)
    call field%get_data(elements)
    call occupy(c_loc(elements))
    call devmath_release(field)
    call devmath_release(pool)
    call check_same(other_seen(), 7, 'releasing a field pool waits for the whole device')
  end subroutine test_fields
end program other_library_test
