//! SSA values.

use std::iter::successors;

use crate::handle::Span;
use crate::session::note_edit;
use crate::{Attr, Block, Builder, Op, Ty, handle, mlir};

handle!(Value(MlirValue), Span::Edit);

impl Value {
    pub fn ty(self) -> Ty {
        Ty::from_raw(mlir!(mlirValueGetType(self.raw())))
    }

    pub fn set_ty(self, ty: Ty) {
        note_edit();
        mlir!(mlirValueSetType(self.raw(), ty.raw()));
    }

    /// Gives a result another type, and hands its uses what `restore` makes of it just afterwards.
    pub fn retype(self, ty: Ty, restore: impl FnOnce(Builder, Ty) -> Self) {
        let (before, uses) = (self.ty(), self.uses());
        self.set_ty(ty);
        let restored = restore(Builder::after_value(self), before);
        uses.into_iter().for_each(|(user, position)| user.set_operand(position, restored));
    }

    /// The operation that yields this value, unless it is a block's argument.
    pub fn definition(self) -> Option<Op> {
        mlir!(mlirValueIsAOpResult(self.raw()))
            .then(|| Op::from_raw(mlir!(mlirOpResultGetOwner(self.raw()))))
    }

    pub fn defined_by(self, name: &str) -> Option<Op> {
        self.definition().filter(|op| op.is(name))
    }

    pub fn block(self) -> Block {
        self.definition().map_or_else(
            || Block::from_raw(mlir!(mlirBlockArgumentGetOwner(self.raw()))),
            Op::block,
        )
    }

    /// Its position among its operation's results, or among its block's arguments.
    pub fn position(self) -> usize {
        match self.definition() {
            Some(_) => mlir!(mlirOpResultGetResultNumber(self.raw())) as usize,
            None => mlir!(mlirBlockArgumentGetArgNumber(self.raw())) as usize,
        }
    }

    /// Whether it is defined in one of the regions of `op`.
    pub fn is_inside(self, op: Op) -> bool {
        self.block().parent().ancestors().any(|ancestor| ancestor == op)
    }

    /// Each user, with the position of this operand in it.
    pub fn uses(self) -> Vec<(Op, usize)> {
        let present =
            |operand: mlir_sys::MlirOpOperand| (!operand.ptr.is_null()).then_some(operand);
        successors(present(mlir!(mlirValueGetFirstUse(self.raw()))), |&operand| {
            present(mlir!(mlirOpOperandGetNextUse(operand)))
        })
        .map(|operand| {
            (
                Op::from_raw(mlir!(mlirOpOperandGetOwner(operand))),
                mlir!(mlirOpOperandGetOperandNumber(operand)) as usize,
            )
        })
        .collect()
    }

    pub fn is_unused(self) -> bool {
        mlir!(mlirValueGetFirstUse(self.raw())).ptr.is_null()
    }

    pub fn replace_uses(self, with: Self) {
        note_edit();
        // MLIR would never finish replacing a value with itself.
        if self != with {
            mlir!(mlirValueReplaceAllUsesOfWith(self.raw(), with.raw()));
        }
    }

    /// The attribute of the `arith.constant` that yields this value.
    pub fn constant(self) -> Option<Attr> {
        self.defined_by("arith.constant")?.attr("value")
    }

    /// The value of a constant integer or index, sign-extended.
    pub fn integer(self) -> Option<i64> {
        self.constant()?.integer()
    }

    /// The same in the LLVM dialect.
    pub fn llvm_integer(self) -> Option<i64> {
        self.defined_by("llvm.mlir.constant")?.attr("value")?.integer()
    }
}
