; Code generation calls these, and Windows's C runtime has none of them. MinGW's libgcc passes
; halves in other registers than LLVM does.

define float @__extendhfsf2(half %x) nounwind {
  %short = bitcast half %x to i16
  %bits = sext i16 %short to i32
  %sign = and i32 %bits, u0x80000000
  %size = and i32 %bits, u0x7fff
  %moved = shl i32 %size, 13
  %small = bitcast i32 %moved to float
  ; 2^112 is the ratio of the two biases, and multiplying makes subnormal halves normal.
  %scaled = fmul float %small, 0x46F0000000000000
  %finite = bitcast float %scaled to i32
  %special = or i32 %moved, u0x7f800000
  %is_finite = icmp ult i32 %size, u0x7c00
  %chosen = select i1 %is_finite, i32 %finite, i32 %special
  %signed = or i32 %chosen, %sign
  %result = bitcast i32 %signed to float
  ret float %result
}

define half @__truncsfhf2(float %x) nounwind {
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %sign = and i32 %high, u0x8000
  %size = and i32 %bits, u0x7fffffff
  ; Change the bias, and round to nearest, ties to even.
  %kept = lshr i32 %size, 13
  %is_odd = and i32 %kept, 1
  %rebiased = sub i32 %size, u0x37fff001
  %sum = add i32 %rebiased, %is_odd
  %rounded = lshr i32 %sum, 13
  %normal = call i32 @llvm.umin.i32(i32 %rounded, i32 u0x7c00)
  ; The last bit of 0.5 is worth as much as that of a subnormal half.
  %positive = bitcast i32 %size to float
  %raised = fadd float %positive, 0.5
  %raised_bits = bitcast float %raised to i32
  %subnormal = sub i32 %raised_bits, u0x3f000000
  %is_normal = icmp uge i32 %size, u0x38800000
  %number = select i1 %is_normal, i32 %normal, i32 %subnormal
  %payload = and i32 %kept, u0x1ff
  %quiet = or i32 %payload, u0x7e00
  %is_nan = fcmp uno float %x, %x
  %chosen = select i1 %is_nan, i32 %quiet, i32 %number
  %signed = or i32 %chosen, %sign
  %short = trunc i32 %signed to i16
  %result = bitcast i16 %short to half
  ret half %result
}

define half @__truncdfhf2(double %x) nounwind {
  %odd = call float @mlir_memref.round_to_odd(double %x)
  %result = call half @__truncsfhf2(float %odd)
  ret half %result
}

declare float @sinf(float)
declare float @cosf(float)
declare double @sin(double)
declare double @cos(double)
declare double @pow(double, double)

; Without `nobuiltin`, LLVM would join the two calls into one of this very function.
define void @sincosf(float %x, ptr %to_sine, ptr %to_cosine) nounwind {
  %sine = call float @sinf(float %x) nobuiltin
  %cosine = call float @cosf(float %x) nobuiltin
  store float %sine, ptr %to_sine
  store float %cosine, ptr %to_cosine
  ret void
}

define void @sincos(double %x, ptr %to_sine, ptr %to_cosine) nounwind {
  %sine = call double @sin(double %x) nobuiltin
  %cosine = call double @cos(double %x) nobuiltin
  store double %sine, ptr %to_sine
  store double %cosine, ptr %to_cosine
  ret void
}

define double @__powidf2(double %x, i32 %n) nounwind {
  %exponent = sitofp i32 %n to double
  %power = call double @pow(double %x, double %exponent) nobuiltin
  ret double %power
}

define float @__powisf2(float %x, i32 %n) nounwind {
  %wide = fpext float %x to double
  %power = call double @__powidf2(double %wide, i32 %n)
  %result = fptrunc double %power to float
  ret float %result
}

declare double @ldexp(double, i32)

define float @ldexpf(float %x, i32 %n) nounwind {
  %wide = fpext float %x to double
  %scaled = call double @ldexp(double %wide, i32 %n) nobuiltin
  %result = fptrunc double %scaled to float
  ret float %result
}
