//! Programs that must not compile.
//!
//! This runs without the `jit` feature, so that trybuild need not build melior a second time.
#![cfg(not(feature = "jit"))]

#[test]
fn the_compiler_enforces_the_borrows() {
    trybuild::TestCases::new().compile_fail("tests/borrows/*.rs");
}
