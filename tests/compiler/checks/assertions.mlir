/// The module's own assertions stay when checks are off.
// OPTIONS: no-checks
// PASS: assertions
// CHECK-NOT: cf.assert
// CHECK: call @mlir_memref.check({{.*}}must hold
// CHECK-NOT: cf.assert
// RUN: @f(false) fails: :10:3: it must hold
// RUN: @f(true) ->
func.func @f(%holds: i1) {
  cf.assert %holds, "it must hold"
  return
}
