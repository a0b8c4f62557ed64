; Code generation calls these to round to bf16, and libgcc has them only from version 13 on.

define bfloat @__truncsfbf2(float %x) nounwind {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  ; Round to nearest, ties to even.
  %is_odd = and i32 %high, 1
  %bias = add i32 %is_odd, 32767
  %sum = add i32 %bits, %bias
  %rounded = lshr i32 %sum, 16
  %quiet = or i32 %high, 64
  %is_nan = fcmp uno float %x, %x
  %chosen = select i1 %is_nan, i32 %quiet, i32 %rounded
  %short = trunc i32 %chosen to i16
  %result = bitcast i16 %short to bfloat
  ret bfloat %result
}

define bfloat @__truncdfbf2(double %x) nounwind {
  %odd = call float @mlir_memref.round_to_odd(double %x)
  %result = call bfloat @__truncsfbf2(float %odd)
  ret bfloat %result
}

; After this, rounding again to a narrower type does no harm.
define float @mlir_memref.round_to_odd(double %x) nounwind {
  %near = fptrunc double %x to float
  %back = fpext float %near to double
  %near_size = call double @llvm.fabs.f64(double %back)
  %size = call double @llvm.fabs.f64(double %x)
  %is_above = fcmp ogt double %near_size, %size
  %is_inexact = fcmp one double %near_size, %size
  %bits = bitcast float %near to i32
  %excess = zext i1 %is_above to i32
  %toward_zero = sub i32 %bits, %excess
  %sticky = zext i1 %is_inexact to i32
  %odd_bits = or i32 %toward_zero, %sticky
  %odd = bitcast i32 %odd_bits to float
  ret float %odd
}
