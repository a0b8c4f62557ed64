; Only glibc has these. Kernels always run in the default rounding mode.

declare float @nearbyintf(float)
declare double @nearbyint(double)

define float @roundevenf(float %x) nounwind {
  %rounded = call float @nearbyintf(float %x) nobuiltin
  ret float %rounded
}

define double @roundeven(double %x) nounwind {
  %rounded = call double @nearbyint(double %x) nobuiltin
  ret double %rounded
}
