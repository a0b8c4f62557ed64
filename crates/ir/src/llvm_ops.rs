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
        let address =
            self.cast("arith.index_cast", self.base_address(memref), self.context.integer(64));
        let base = self.cast("llvm.inttoptr", address, self.context.pointer());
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

    /// Loads the lanes that `mask` picks, and takes the others from `rest`.
    pub fn read_masked(self, pointer: Value, mask: Value, rest: Value) -> Value {
        self.op("llvm.intr.masked.load", &[pointer, mask, rest])
            .attr("alignment", self.context.integer(32).integer_attr(1))
            .value(rest.ty())
    }

    pub fn write_masked(self, vector: Value, pointer: Value, mask: Value) {
        self.op("llvm.intr.masked.store", &[vector, pointer, mask])
            .attr("alignment", self.context.integer(32).integer_attr(1))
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

    /// A field of a struct, or an element of an array.
    pub fn field(self, whole: Value, position: usize, ty: Ty) -> Value {
        let position = self.context.i64s(&[position as i64]);
        self.op("llvm.extractvalue", &[whole]).attr("position", position).value(ty)
    }

    pub fn with_field(self, whole: Value, position: usize, value: Value) -> Value {
        let position = self.context.i64s(&[position as i64]);
        self.op("llvm.insertvalue", &[whole, value]).attr("position", position).value(whole.ty())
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

    /// Calls one of LLVM's intrinsics.
    pub fn intrinsic(self, name: &str, operands: &[Value], ty: Ty) -> Value {
        self.grouped_op("llvm.call_intrinsic", &[operands, &[]])
            .attr("intrin", self.context.string(name))
            .attr("op_bundle_sizes", self.context.i32s(&[]))
            .value(ty)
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
        let global = self.llvm_global(name, self.context.integer(8), true);
        global.hold_bytes(text.as_bytes());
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

    /// Makes an `llvm.mlir.global` an array of these bytes.
    pub fn hold_bytes(self, bytes: &[u8]) {
        let ty = self.context().ty(&format!("!llvm.array<{} x i8>", bytes.len()));
        self.set_attr("global_type", ty.to_attr());
        self.set_attr("value", self.context().string(bytes));
    }
}
