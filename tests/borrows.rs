//! Programs that must not compile.
//!
//! This runs without the `jit` feature, so that trybuild need not build melior a second time, and
//! without the other array libraries, whose names change how the errors spell ndarray's.
#![cfg(not(any(feature = "jit", feature = "faer", feature = "nalgebra")))]

#[test]
fn the_compiler_enforces_the_borrows() {
    trybuild::TestCases::new().compile_fail("tests/borrows/*.rs");
}
