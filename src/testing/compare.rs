//! Comparing two forms of the same code.

use super::{Tolerance, compare_values};
use crate::call::{Arg, Function, Module, Value};
use crate::error::{Result, bail};

/// Borrows values as the arguments of a call, which may write to them.
pub fn args(values: &mut [Value]) -> Vec<Arg<'_>> {
    values.iter_mut().map(Arg::from).collect()
}

/// Calls each function with its own copy of `arguments`, and [compares](compare_values) their results,
/// and what they leave in the arguments.
///
/// # Errors
///
/// Names the first result or argument that differs. Also fails if either call does.
pub fn compare_functions(
    actual: &Function,
    expected: &Function,
    arguments: &[Value],
    tolerance: Tolerance,
) -> Result<()> {
    let outcome = |function: &Function, role: &str| {
        let mut arguments = arguments.to_vec();
        let results = function.call(args(&mut arguments)).map_err(|error| error.context(role))?;
        Result::<_>::Ok([results, arguments])
    };
    let theirs = outcome(expected, "the reference")?;
    let ours = outcome(actual, "the code under test")?;
    let name = actual.name();
    for ((kind, ours), theirs) in ["result", "argument"].into_iter().zip(ours).zip(theirs) {
        if ours.len() != theirs.len() {
            bail!(Mismatch, "@{name}: got {} result(s), expected {}", ours.len(), theirs.len());
        }
        for (index, (ours, theirs)) in ours.iter().zip(&theirs).enumerate() {
            compare_values(ours, theirs, tolerance)
                .map_err(|error| error.context(format_args!("@{name}: {kind} {index}")))?;
        }
    }
    Ok(())
}

/// [Compares](compare_functions) each public function of `expected` with its namesake in `actual`, on
/// [random arguments](super::random_arguments) from each of the seeds 0, 1 and 2.
///
/// # Errors
///
/// Names the first difference and its seed. Also fails if a call does, or if there is no public function.
pub fn compare_modules(actual: &Module, expected: &Module, tolerance: Tolerance) -> Result<()> {
    if expected.function_names().len() == 0 {
        bail!(UnknownFunction, "the module has no public functions to compare");
    }
    for name in expected.function_names() {
        let (actual, expected) = (actual.function(name)?, expected.function(name)?);
        for seed in 0..3 {
            let arguments = super::random_arguments(expected.signature(), seed)?;
            compare_functions(&actual, &expected, &arguments, tolerance)
                .map_err(|error| error.context(format_args!("with seed {seed}")))?;
        }
    }
    Ok(())
}

/// Compiles a module in two ways, custom pipelines included, and [compares](compare_modules) the two.
///
/// # Errors
///
/// As for [`compare_modules`], and if either cannot be compiled or loaded.
///
/// # Safety
///
/// As both compile it, the module keeps [the contract](crate#the-contract-of-loading) for any
/// arguments.
#[cfg(any(feature = "jit", docsrs))]
pub unsafe fn compare_compilers(
    actual: &crate::Compiler,
    expected: &crate::Compiler,
    source: impl AsRef<[u8]>,
    tolerance: Tolerance,
) -> Result<()> {
    let load = |compiler: &crate::Compiler, role: &str| {
        // SAFETY: passed on to the caller.
        let module = compiler.compile(&source).and_then(|compiled| unsafe { compiled.load() });
        module.map_err(|error| error.context(role))
    };
    let (theirs, ours) = (load(expected, "the reference")?, load(actual, "the code under test")?);
    compare_modules(&ours, &theirs, tolerance)
}
