//! Each kind of fast kernel, with this platform's vectors, against plain loops.

use mlir_memref::LoadOptions;
use mlir_memref::testing::{Tolerance, compare_functions, random_arguments};

use crate::released_format_1::open;

#[test]
fn fast_kernels_agree_with_plain_loops() {
    let [plain, baseline, tuned] =
        ["fast_plain", "fast", "fast_tuned"].map(|library| open(library, &LoadOptions::new()));
    assert_ne!(plain.function_names().len(), 0);
    for name in plain.function_names() {
        let expected = plain.function(name).unwrap();
        let arguments = random_arguments(expected.signature(), 1).unwrap();
        for module in [&baseline, &tuned] {
            let (actual, tolerance) = (module.function(name).unwrap(), Tolerance::new());
            compare_functions(&actual, &expected, &arguments, tolerance).unwrap();
        }
    }
}
