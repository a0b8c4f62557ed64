//! Keeps the module's functions apart from those that lowerings call by name.

use std::collections::HashMap;

use mlir_memref_format::table::is_helper;
use mlir_memref_ir::{Attr, Context, Op};

use crate::analysis::interface::Interface;

const C_LIBRARY: [&str; 9] =
    ["abort", "aligned_alloc", "free", "malloc", "memcpy", "memset", "printf", "puts", "realloc"];

/// Each also has a form for each of [`LIBM_SUFFIXES`]. What only LLVM calls need not be here, because
/// every definition has been renamed by then.
const LIBM: [&str; 47] = [
    "acos",
    "acosh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "catan",
    "cbrt",
    "ccos",
    "ceil",
    "cexp",
    "clog",
    "copysign",
    "cos",
    "cosh",
    "cpow",
    "csin",
    "csqrt",
    "ctan",
    "ctanh",
    "erf",
    "erfc",
    "exp",
    "exp2",
    "expm1",
    "fabs",
    "floor",
    "fma",
    "fmod",
    "hypot",
    "log",
    "log10",
    "log1p",
    "log2",
    "nearbyint",
    "pow",
    "rint",
    "round",
    "roundeven",
    "rsqrt",
    "sin",
    "sinh",
    "sqrt",
    "tan",
    "tanh",
    "trunc",
];

const LIBM_SUFFIXES: [&str; 4] = ["", "f", "l", "f128"];

const PREFIXES: [&str; 5] = ["__", "_mlir_memref", "mlirAsyncRuntime", "mlir_memref", "omp_"];

pub(crate) fn is_reserved(name: &str) -> bool {
    C_LIBRARY.contains(&name)
        || LIBM_SUFFIXES.iter().filter_map(|end| name.strip_suffix(end)).any(|f| LIBM.contains(&f))
        || PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        || is_helper(name)
}

/// Renames each function that the module defines under such a name. Callers still know it by the old one.
pub(crate) fn avoid_reserved(module: Op, interface: &mut Interface) {
    let is_defined = |op: &Op| op.is("func.func") && !op.is_declaration();
    let mut renamed = HashMap::new();
    for function in module.body().ops().into_iter().filter(is_defined) {
        let name = function.symbol();
        if is_reserved(&name) {
            let symbol = format!("mlir_memref.renamed.{name}");
            function.set_attr("sym_name", module.context().string(&symbol));
            renamed.insert(name, symbol);
        }
    }
    if renamed.is_empty() {
        return;
    }
    redirect(module.descendants(), &|path| renamed.get(&path[0]).cloned());
    for export in &mut interface.exports {
        export.symbol = renamed.get(&export.name).unwrap_or(&export.name).clone();
    }
}

/// Points each reference to a symbol, in these operations, at the name that `target` gives for its path.
pub(crate) fn redirect(
    ops: impl IntoIterator<Item = Op>,
    target: &dyn Fn(&[String]) -> Option<String>,
) {
    fn redirected(
        context: Context,
        value: Attr,
        target: &dyn Fn(&[String]) -> Option<String>,
    ) -> Attr {
        match (value.symbol_path(), value.elements()) {
            (Some(path), _) => target(&path).map_or(value, |name| context.symbol(&name)),
            (None, list) if list.is_empty() => value,
            (None, list) => {
                context.array(list.into_iter().map(|item| redirected(context, item, target)))
            }
        }
    }
    for op in ops {
        for (name, old) in op.attrs() {
            let new = redirected(op.context(), old, target);
            if new != old {
                op.set_attr(&name, new);
            }
        }
    }
}
