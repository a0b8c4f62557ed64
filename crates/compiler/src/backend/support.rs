//! Makes up for what a system's C library lacks, or does in another way.

use mlir_memref_format::error::Result;
use mlir_memref_format::target::System;
use mlir_memref_ir::{Ir, LlvmModule};

const BF16: &str = include_str!("bf16.ll");
const ROUND_EVEN: &str = include_str!("roundeven.ll");
/// It needs [`BF16`].
const WINDOWS: &str = include_str!("windows.ll");

/// The functions that `upstream::math` calls on `complex<f64>`, with how many they take.
const COMPLEX_FUNCTIONS: [(&str, usize); 9] = [
    ("catan", 1),
    ("ccos", 1),
    ("cexp", 1),
    ("clog", 1),
    ("cpow", 2),
    ("csin", 1),
    ("csqrt", 1),
    ("ctan", 1),
    ("ctanh", 1),
];

/// The routines that code generation may call and the system may lack, as LLVM IR.
pub(super) fn routines(ir: &Ir, system: System) -> Result<String> {
    let (bf16, mut uses_bf16) = (ir.module().context().ty("bf16"), false);
    for op in ir.module().descendants() {
        for element in op.results().into_iter().map(|result| result.ty().element()) {
            uses_bf16 |= element == bf16;
            // LLVM would call the functions for `long double`, which is another type there.
            if system != System::Linux && element.float_bits() > Some(64) {
                return Err(ir.error_at(op, format_args!("{element} is supported only on Linux")));
            }
        }
    }
    let bf16 = if uses_bf16 { BF16 } else { "" };
    Ok(match system {
        System::Linux => bf16.into(),
        System::Mac => [bf16, ROUND_EVEN].concat(),
        System::Windows => [BF16, ROUND_EVEN, WINDOWS].concat(),
    })
}

/// On Windows, C takes and returns complex numbers through pointers.
pub(super) fn adapt_complex_calls(module: &mut LlvmModule, system: System) -> Result<()> {
    const PAIR: &str = "{ double, double }";
    for (name, count) in COMPLEX_FUNCTIONS {
        let adapter = format!("mlir_memref.{name}");
        if system != System::Windows || !module.rename_declaration(name, &adapter) {
            continue;
        }
        let each = |text: &str, separator| {
            let numbered = (0..count).map(|index| text.replace('#', &index.to_string()));
            numbered.collect::<Vec<_>>().join(separator)
        };
        let values = each(&format!("{PAIR} %z#"), ", ");
        let stores =
            each(&format!("%p# = alloca {PAIR}, align 16\nstore {PAIR} %z#, ptr %p#"), "\n");
        let pointers = format!("ptr sret({PAIR}) %place, {}", each("ptr %p#", ", "));
        module.link(&format!(
            "declare void @{name}({pointers}) nounwind
             define {PAIR} @{adapter}({values}) nounwind {{
               %place = alloca {PAIR}, align 16
               {stores}
               call void @{name}({pointers})
               %result = load {PAIR}, ptr %place
               ret {PAIR} %result
             }}"
        ))?;
    }
    Ok(())
}
