! dev_free of memory that is not from dev_alloc, under the policy that DEVMATH_REGISTRY names.
!
!   foreign_test block|large|part|static|stack|replace|assign|twice
program foreign_test
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int32, real64
  use checks
  use fundal
  implicit none

  interface
    type(c_ptr) function malloc(bytes) bind(c)
      import
      integer(c_size_t), value :: bytes
    end function
  end interface

  real(real64), target, save :: static(4) = 0

  call free_one(argument(1))

contains

  recursive subroutine free_one(kind)
    character(*), intent(in) :: kind
    real(real64), target :: on_stack(4)
    real(real64), pointer :: a(:), alias(:), whole(:)
    integer(int32) :: ierr
    integer :: n

    n = merge(2**23, 12, kind == 'large')
    call c_f_pointer(malloc(8_c_size_t*n), a, [n])
    whole => a
    a(:4) = 5
    if (kind == 'part') a => a(3:)
    if (kind == 'static') a => static
    if (kind == 'stack') a => on_stack
    call dev_free(a, ierr=ierr)
    call check(ierr == FUNDAL_ERR_NOT_REGISTERED .and. associated(a), 'a caller that asks is told')
    select case (kind)
    case ('replace')
      call dev_alloc_replace(a, [3], ierr)
      call check(ierr == 0 .and. size(a) == 3, kind)
    case ('assign')
      call dev_assign_to_device(a, [1.0_real64])
      call check(size(a) == 1, kind)
    case ('twice')
      call dev_alloc(alias, [3], ierr)
      a => alias
      call dev_free(alias)
    end select
    call dev_free(a, mydev)
    call check(.not. associated(a), 'the pointer is null')
    call check(all(whole(:4) == 5), 'its owner still has the memory')
    print '(a)', 'NOT STOPPED'
  end subroutine
end program
