//! Calls of the C library's mathematical functions.

use std::cell::RefCell;
use std::collections::BTreeMap;

use mlir_memref_format::error::Result;
use mlir_memref_ir::{Builder, Ir, Ty, Value};

/// The functions that have been called, each with its parameters. It returns the type of the first.
#[derive(Default)]
pub(super) struct Libm(RefCell<BTreeMap<String, Vec<Ty>>>);

impl Libm {
    /// The only complex type that LLVM passes as C does is `complex<f64>`.
    pub fn call(&self, b: Builder, name: &str, arguments: &[Value]) -> Value {
        let types = arguments.iter().map(|argument| argument.ty()).collect();
        self.0.borrow_mut().insert(name.into(), types);
        b.call_returning(name, arguments, &[arguments[0].ty()]).result()
    }

    pub fn declare(self, ir: &Ir) -> Result<()> {
        let body = ir.module().body();
        for (name, inputs) in self.0.into_inner() {
            let b = Builder::at_end(body);
            let ty = b.context.function_type(&inputs, &inputs[..1]);
            match body.ops().into_iter().find(|op| op.symbol() == name) {
                Some(own) if own.attr("function_type") == Some(ty.to_attr()) => {}
                Some(own) => {
                    return Err(ir.error_at(
                        own,
                        format_args!(
                            "the module's arithmetic needs libm's `{name}`: rename this, or \
                             declare it as a `func.func` of type `{ty}`"
                        ),
                    ));
                }
                None => {
                    let function = b.declare(&name, &inputs);
                    function.set_attr("function_type", ty.to_attr());
                    function.flag("llvm.readnone");
                }
            }
        }
        Ok(())
    }
}
