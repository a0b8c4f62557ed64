/// A global is a value when it is loaded and when it is stored.
// RUN: @swap([5, 6]) -> [1, 1]
// RUN: @swap([7, 8]) -> [5, 6]
!T = tensor<2xi32>
ml_program.global private mutable @g(dense<1> : !T) : !T
func.func @swap(%new: !T) -> !T {
  %old = ml_program.global_load @g : !T
  ml_program.global_store @g = %new : !T
  return %old : !T
}

// -----

// RUN: @swap([5, 6]) -> [1, 1]
// RUN: @swap([7, 8]) -> [5, 6]
!T = tensor<2xi32>
tosa.variable @g = dense<1> : !T
func.func @swap(%new: !T) -> !T {
  %old = tosa.variable_read @g : !T
  tosa.variable_write @g, %new : !T
  return %old : !T
}
