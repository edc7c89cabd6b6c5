! Steps a model's differential equation by the implicit midpoint rule: orbit MODEL_FILE.
!
! Each step solves its equation by Newton's method, with the model's Jacobian. The rule then keeps
! the distance from the origin exactly, and only a true Jacobian gets there in a few iterations.

program orbit
  use, intrinsic :: iso_c_binding
  implicit none

  interface
    integer(c_int) function tg_load(path, number_type, options, model) bind(c)
      import
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: number_type
      type(c_ptr), value :: options
      type(c_ptr), intent(out) :: model
    end function
    integer(c_int) function tg_find(model, name, var) bind(c)
      import
      type(c_ptr), value :: model
      character(kind=c_char), intent(in) :: name(*)
      integer(c_size_t), intent(out) :: var
    end function
    integer(c_int) function tg_jacobian(model, y, x, batched, jacobian) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_size_t), value :: y, x
      integer(c_int), value :: batched
      integer(c_size_t), intent(out) :: jacobian
    end function
    integer(c_int) function tg_set_double(model, var, values, count, shape) bind(c)
      import
      type(c_ptr), value :: model, shape
      integer(c_size_t), value :: var, count
      real(c_double), intent(in) :: values(*)
    end function
    integer(c_int) function tg_get_double(model, var, values, count) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_size_t), value :: var, count
      real(c_double), intent(out) :: values(*)
    end function
    integer(c_int) function tg_model_free(model) bind(c)
      import
      type(c_ptr), value :: model
    end function
    type(c_ptr) function tg_message() bind(c)
      import
    end function
    integer(c_int) function puts(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

  integer(c_int), parameter :: tg_ok = 0, tg_double = 2
  real(c_double), parameter :: dt = 0.25_c_double
  real(c_double), parameter :: identity(2, 2) = reshape([1, 0, 0, 1], [2, 2])
  character(len=4096) :: path
  type(c_ptr) :: model
  integer(c_size_t) :: position, velocity, jacobian
  real(c_double) :: here(2), next(2), rate(2), slopes(2, 2), residual(2)
  integer :: step, iteration, most_iterations

  call get_command_argument(1, path)
  call check(tg_load(trim(path) // c_null_char, tg_double, c_null_ptr, model))
  call check(tg_find(model, "position" // c_null_char, position))
  call check(tg_find(model, "velocity" // c_null_char, velocity))
  call check(tg_jacobian(model, velocity, position, 0_c_int, jacobian))

  here = [1, 0]
  most_iterations = 0
  do step = 1, 1000
    next = here
    do iteration = 0, 20
      call check(tg_set_double(model, position, (here + next) / 2, 2_c_size_t, c_null_ptr))
      call check(tg_get_double(model, velocity, rate, 2_c_size_t))
      residual = next - here - dt * rate
      if (norm2(residual) < 1e-14_c_double) exit
      ! The Jacobian is computed only now that it is read. It is row-major, so it needs a transpose.
      call check(tg_get_double(model, jacobian, slopes, 4_c_size_t))
      next = next - solved(identity - dt / 2 * transpose(slopes), residual)
    end do
    most_iterations = max(most_iterations, iteration)
    here = next
  end do
  call check(tg_model_free(model))

  print '(a, i0, a, es8.1)', "at most ", most_iterations, &
    " iterations a step; the radius is off by ", abs(norm2(here) - 1)
  if (most_iterations < 2 .or. most_iterations > 5) error stop 1
  if (.not. abs(norm2(here) - 1) < 1e-11_c_double) error stop 1

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status == tg_ok) return
    if (puts(tg_message()) < 0) error stop 2
    error stop 1
  end subroutine

  pure function solved(a, b) result(x)
    real(c_double), intent(in) :: a(2, 2), b(2)
    real(c_double) :: x(2)
    x = [a(2, 2) * b(1) - a(1, 2) * b(2), a(1, 1) * b(2) - a(2, 1) * b(1)]
    x = x / (a(1, 1) * a(2, 2) - a(1, 2) * a(2, 1))
  end function

end program
