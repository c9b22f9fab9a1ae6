! Built by the target's gfortran and by its native replacement.
module shapes
  use, intrinsic :: ieee_arithmetic
  use, intrinsic :: iso_c_binding
contains
  real(8) function measure(sides)
    real, intent(in) :: sides(:)
    measure = sqrt(sum(sides * sides))
  end function
end module

program probe
  use shapes
  print *, measure([3.0, 4.0]), ieee_support_nan(1.0), c_long, c_long_double, c_size_t, (1.0, 2.0) * (3.0, 4.0)
end program
