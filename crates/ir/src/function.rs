//! Reading and changing a `func.func` or an `llvm.func`.
#![forbid(unsafe_code)]

use crate::{Attr, Builder, Op, Ty, Value};

impl Op {
    /// The inputs and results of a `func.func` or an `llvm.func`.
    pub fn function_type(self) -> (Vec<Ty>, Vec<Ty>) {
        self.attr("function_type").and_then(Attr::as_ty).map(Ty::function_parts).unwrap_or_default()
    }

    /// Sets those of a `func.func`.
    pub fn set_function_type(self, inputs: &[Ty], results: &[Ty]) {
        self.set_attr("function_type", self.context().function_type(inputs, results).to_attr());
    }

    pub fn is_public(self) -> bool {
        matches!(self.text("sym_visibility").as_str(), "" | "public")
    }

    pub fn is_declaration(self) -> bool {
        self.blocks().is_empty()
    }

    pub fn is_variadic(self) -> bool {
        let (inputs, results) = self.function_type();
        let fixed = || self.context().llvm_function_type(&inputs, results.first().copied());
        self.is("llvm.func") && self.attr("function_type") != Some(fixed().to_attr())
    }

    /// Gives a function its first block, and builds there.
    pub fn define(self) -> (Builder, Vec<Value>) {
        Builder::before(self).add_block(self, 0, &self.function_type().0)
    }

    pub fn argument_attr(self, index: usize, name: &str) -> Option<Attr> {
        let attributes = *self.attr("arg_attrs")?.elements().get(index)?;
        attributes.entries().into_iter().find(|(own, _)| own == name).map(|(_, value)| value)
    }

    /// Takes the attributes with these names off every argument of a function or a call.
    pub fn remove_argument_attrs(self, names: &[&str]) {
        let Some(old) = self.attr("arg_attrs") else { return };
        let attributes = old.elements().into_iter().map(|attributes| {
            let mut entries = attributes.entries();
            entries.retain(|(name, _)| !names.contains(&name.as_str()));
            self.context().dictionary(&entries)
        });
        self.set_attr("arg_attrs", self.context().array(attributes));
    }

    /// Sets an attribute on each of a function's arguments whose type is accepted.
    pub fn set_argument_attrs(self, accept: impl Fn(Ty) -> bool, name: &str, value: Attr) {
        let (context, old) =
            (self.context(), self.attr("arg_attrs").map(Attr::elements).unwrap_or_default());
        let attributes = self.function_type().0.into_iter().enumerate().map(|(index, ty)| {
            let mut entries =
                old.get(index).map(|attributes| attributes.entries()).unwrap_or_default();
            if accept(ty) {
                entries.retain(|(own, _)| own != name);
                entries.push((name.into(), value));
            }
            context.dictionary(&entries)
        });
        self.set_attr("arg_attrs", context.array(attributes));
    }
}
