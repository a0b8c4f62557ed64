//! Shorthands for the operations of the LLVM dialect that we create.
#![forbid(unsafe_code)]

use crate::{Block, Builder, Op, Ty, Value};

/// The constraints of the empty assembly in [`Builder::opaque`].
pub const OPAQUE: &str = "=r,0";

impl Builder {
    /// The same integer, of which LLVM then knows nothing. It takes no instruction.
    pub fn opaque(self, word: Value) -> Value {
        self.op("llvm.inline_asm", &[word])
            .attr("asm_string", self.context.string(""))
            .attr("constraints", self.context.string(OPAQUE))
            .value(word.ty())
    }

    pub fn llvm_integer(self, value: i64, bits: u32) -> Value {
        let ty = self.context.integer(bits);
        self.op("llvm.mlir.constant", &[]).attr("value", ty.integer_attr(value)).value(ty)
    }

    pub fn llvm_zero(self, ty: Ty) -> Value {
        self.op("llvm.mlir.zero", &[]).value(ty)
    }

    pub fn llvm_is_zero(self, value: Value) -> Value {
        let equal = self.context.integer(64).integer_attr(0);
        self.op("llvm.icmp", &[value, self.llvm_zero(value.ty())])
            .attr("predicate", equal)
            .value(self.context.integer(1))
    }

    pub fn address_of(self, symbol: &str) -> Value {
        self.op("llvm.mlir.addressof", &[])
            .attr("global_name", self.context.symbol(symbol))
            .value(self.context.pointer())
    }

    /// The address of a memref's first element.
    pub fn pointer_to(self, memref: Value) -> Value {
        let address = self
            .op("memref.extract_aligned_pointer_as_index", &[memref])
            .value(self.context.index());
        let base = self.cast(
            "llvm.inttoptr",
            self.cast("arith.index_cast", address, self.context.integer(64)),
            self.context.pointer(),
        );
        match memref.ty().layout() {
            Some((_, Some(0))) => base,
            _ => self.offset(base, self.metadata(memref).1, memref.ty().element()),
        }
    }

    /// Moves a pointer by `count` elements.
    pub fn offset(self, pointer: Value, count: Value, element: Ty) -> Value {
        const DYNAMIC_INDEX: i32 = i32::MIN;
        let count = self.cast("arith.index_cast", count, self.context.integer(64));
        let element = element.complex_part().map_or(element, |part| part.llvm_array_of(2));
        self.op("llvm.getelementptr", &[pointer, count])
            .attr("rawConstantIndices", self.context.i32s(&[DYNAMIC_INDEX]))
            .attr("elem_type", element.to_attr())
            .value(pointer.ty())
    }

    /// The address of one of the 64-bit words at `pointer`.
    pub fn word(self, pointer: Value, index: usize) -> Value {
        self.offset(pointer, self.llvm_integer(index as i64, 64), self.context.integer(64))
    }

    /// Loads a scalar, or a vector that is aligned only as its elements are.
    pub fn read(self, pointer: Value, ty: Ty) -> Value {
        self.op("llvm.load", &[pointer]).attr("alignment", self.alignment(ty)).value(ty)
    }

    pub fn write(self, value: Value, pointer: Value) {
        self.op("llvm.store", &[value, pointer])
            .attr("alignment", self.alignment(value.ty()))
            .build();
    }

    /// Asks for an address to be brought into the second-level cache. It need not exist.
    pub fn prefetch_address(self, pointer: Value) {
        let integer = |value| self.context.integer(32).integer_attr(value);
        self.op("llvm.intr.prefetch", &[pointer])
            .attr("rw", integer(0))
            .attr("hint", integer(2))
            .attr("cache", integer(1))
            .build();
    }

    fn alignment(self, ty: Ty) -> crate::Attr {
        self.context.integer(64).integer_attr(ty.element().size().unwrap_or(8).min(8))
    }

    /// Room on the stack for this many words.
    pub fn stack_words(self, count: usize) -> Value {
        self.op("llvm.alloca", &[self.llvm_integer(count as i64, 64)])
            .attr("elem_type", self.context.integer(64).to_attr())
            .value(self.context.pointer())
    }

    pub fn llvm_call(self, symbol: &str, arguments: &[Value], results: &[Ty]) -> Op {
        let call = self.llvm_call_pointer(arguments, results);
        call.set_attr("callee", self.context.symbol(symbol));
        call
    }

    /// Calls the function that the first operand points to.
    pub fn llvm_call_pointer(self, operands: &[Value], results: &[Ty]) -> Op {
        self.grouped_op("llvm.call", &[operands, &[]])
            .attr("op_bundle_sizes", self.context.i32s(&[]))
            .results(results)
            .build()
    }

    pub fn llvm_return(self, values: &[Value]) {
        self.op("llvm.return", values).build();
    }

    pub fn branch(self, target: Block) {
        self.op("llvm.br", &[]).successors(&[target]).build();
    }

    /// Branches to `likely` if the condition holds, passing it `arguments`.
    pub fn branch_if(self, condition: Value, likely: Block, arguments: &[Value], unlikely: Block) {
        self.grouped_op("llvm.cond_br", &[&[condition], arguments, &[]])
            .attr("branch_weights", self.context.i32s(&[2000, 1]))
            .successors(&[likely, unlikely])
            .build();
    }

    /// A function with no body yet.
    pub fn llvm_function(self, name: &str, inputs: &[Ty], result: Option<Ty>) -> Op {
        self.op("llvm.func", &[])
            .attr("sym_name", self.context.string(name))
            .attr("function_type", self.context.llvm_function_type(inputs, result).to_attr())
            .regions(1)
            .build()
    }

    /// A global whose initial value is still to be given, as an attribute or as a block.
    pub fn llvm_global(self, name: &str, ty: Ty, is_constant: bool) -> Op {
        let global = self
            .op("llvm.mlir.global", &[])
            .attr("sym_name", self.context.string(name))
            .attr("global_type", ty.to_attr())
            .attr("linkage", self.context.attr("#llvm.linkage<external>"))
            .regions(1)
            .build();
        if is_constant {
            global.set_attr("constant", self.context.unit());
        }
        global
    }

    pub fn llvm_string(self, name: &str, text: &str) -> Op {
        let global = self.llvm_global(
            name,
            self.context.ty(&format!("!llvm.array<{} x i8>", text.len())),
            true,
        );
        global.set_attr("value", self.context.string(text));
        global
    }
}

impl Op {
    /// Tells LLVM how to treat a loop, in the syntax of `#llvm.loop_annotation`.
    pub fn hint(self, hints: &str) {
        self.set_attr(
            "loop_annotation",
            self.context().attr(&format!("#llvm.loop_annotation<{hints}>")),
        );
    }

    /// The inputs and results of a `func.func` or an `llvm.func`.
    pub fn function_type(self) -> (Vec<Ty>, Vec<Ty>) {
        self.attr("function_type")
            .and_then(crate::Attr::as_ty)
            .map(Ty::function_parts)
            .unwrap_or_default()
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

    pub fn argument_attr(self, index: usize, name: &str) -> Option<crate::Attr> {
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
    pub fn set_argument_attrs(self, accept: impl Fn(Ty) -> bool, name: &str, value: crate::Attr) {
        let (context, old) =
            (self.context(), self.attr("arg_attrs").map(crate::Attr::elements).unwrap_or_default());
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
