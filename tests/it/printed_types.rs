//! Our type text is MLIR's.

use mlir_memref::signature::Type;
use proptest::strategy::{Strategy, ValueTree};

use crate::support::*;
use crate::type_text::types;

#[test]
fn mlir_accepts_what_is_printed() {
    let mut runner = proptest::test_runner::TestRunner::new(seeded(1));
    let declare = |number| {
        let ty: Type = types().new_tree(&mut runner).unwrap().current().parse().unwrap();
        format!("func.func private @f{number}({ty})\n")
    };
    assert_eq!(
        lower(&(0..100).map(declare).collect::<String>(), "canonicalize")
            .matches("func.func")
            .count(),
        100
    );
}
