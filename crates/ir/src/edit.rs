//! Changing operations and blocks. Nothing here frees anything.

use crate::session::{note_edit, parking_block};
use crate::{Attr, Block, Builder, Loc, Op, Region, Ty, Value, mlir, string_ref};

impl Op {
    pub fn set_location(self, location: Loc) {
        mlir!(mlirOperationSetLocation(self.raw(), location.raw()));
    }

    pub fn set_operand(self, index: usize, value: Value) {
        self.operand(index);
        note_edit();
        mlir!(mlirOperationSetOperand(self.raw(), index as isize, value.raw()));
    }

    pub fn set_operands(self, values: &[Value]) {
        let raw: Vec<_> = values.iter().map(|value| value.raw()).collect();
        note_edit();
        mlir!(mlirOperationSetOperands(self.raw(), raw.len() as isize, raw.as_ptr()));
    }

    pub fn set_attr(self, name: &str, value: Attr) {
        note_edit();
        mlir!(mlirOperationSetAttributeByName(self.raw(), string_ref(name), value.raw()));
    }

    /// Sets an attribute that has no value.
    pub fn flag(self, name: &str) {
        self.set_attr(name, self.context().unit());
    }

    /// Removes an attribute that is not one of the operation's own.
    pub fn remove_attr(self, name: &str) {
        mlir!(mlirOperationRemoveAttributeByName(self.raw(), string_ref(name)));
    }

    fn redirect(self, new_target: impl Fn(Block) -> Block) {
        for (position, target) in (0..).zip(self.successors()) {
            mlir!(mlirOperationSetSuccessor(self.raw(), position, new_target(target).raw()));
        }
    }

    pub(crate) fn detach(self) {
        assert!(self.parent().is_some(), "the module cannot be moved");
        note_edit();
        mlir!(mlirOperationRemoveFromParent(self.raw()));
    }

    /// Takes the operation out of the module. It and those inside it lose their operands, so that
    /// they count as nothing's users.
    pub fn erase(self) {
        assert!(self.is_unused(), "{} is erased while in use", self.name());
        self.detach();
        mlir!(mlirBlockAppendOwnedOperation(parking_block(), self.raw()));
        self.with_descendants().for_each(|op| op.set_operands(&[]));
        self.redirect(|_| Block::from_raw(parking_block()));
    }

    /// Erases this operation, with its uses handed to `values`.
    pub fn replace_with(self, values: &[Value]) {
        self.results().iter().zip(values).for_each(|(result, &value)| result.replace_uses(value));
        self.erase();
    }

    /// Puts an operation of the same kind before this one, and hands it the attributes and regions.
    pub fn rebuild(self, operands: &[Value], results: &[Ty]) -> Self {
        self.rebuild_as(self.name(), operands, results)
    }

    /// The same, for an operation of another kind.
    pub fn rebuild_as(self, name: &str, operands: &[Value], results: &[Ty]) -> Self {
        let draft = Builder::before(self).op(name, operands).results(results);
        let attrs = self.attrs();
        let draft = attrs.iter().fold(draft, |draft, (name, value)| draft.attr(name, *value));
        let rebuilt = draft.regions(self.regions().len()).build();
        for (target, source) in rebuilt.regions().into_iter().zip(self.regions()) {
            // This frees the target's blocks, of which it has none.
            mlir!(mlirRegionTakeBody(target.raw(), source.raw()));
        }
        rebuilt
    }
}

impl Region {
    pub fn append_block(self, arguments: &[Ty], location: Loc) -> Block {
        let block = Block::new(arguments, location);
        mlir!(mlirRegionAppendOwnedBlock(self.raw(), block.raw()));
        block
    }

    pub fn prepend_block(self, arguments: &[Ty], location: Loc) -> Block {
        let block = Block::new(arguments, location);
        mlir!(mlirRegionInsertOwnedBlock(self.raw(), 0, block.raw()));
        block
    }
}

impl Block {
    fn new(arguments: &[Ty], location: Loc) -> Self {
        note_edit();
        let (types, locations): (Vec<_>, Vec<_>) =
            arguments.iter().map(|ty| (ty.raw(), location.raw())).unzip();
        Self::from_raw(mlir!(mlirBlockCreate(
            types.len() as isize,
            types.as_ptr(),
            locations.as_ptr()
        )))
    }

    fn new_after(self, arguments: &[Ty], location: Loc) -> Self {
        let (region, block) =
            (mlir!(mlirBlockGetParentRegion(self.raw())), Self::new(arguments, location));
        mlir!(mlirRegionInsertOwnedBlockAfter(region, self.raw(), block.raw()));
        block
    }

    pub fn append_argument(self, ty: Ty) -> Value {
        self.insert_argument(mlir!(mlirBlockGetNumArguments(self.raw())) as usize, ty)
    }

    pub fn insert_argument(self, index: usize, ty: Ty) -> Value {
        assert!(index as isize <= mlir!(mlirBlockGetNumArguments(self.raw())));
        note_edit();
        let location = self.parent().location().raw();
        Value::from_raw(mlir!(mlirBlockInsertArgument(
            self.raw(),
            index as isize,
            ty.raw(),
            location
        )))
    }

    /// Replaces a block with one that has only these of its arguments, in this order.
    /// MLIR would free an argument that was erased.
    pub fn keep_arguments(self, kept: &[Value]) -> Self {
        let types: Vec<_> = kept.iter().map(|argument| argument.ty()).collect();
        let block = self.new_after(&types, self.parent().location());
        kept.iter().zip(block.arguments()).for_each(|(old, new)| old.replace_uses(new));
        assert!(
            self.arguments().iter().all(|old| old.is_unused()),
            "an argument is dropped while in use"
        );
        self.ops().into_iter().for_each(|op| Builder::at_end(block).move_here(op));
        while mlir!(mlirBlockGetNumPredecessors(self.raw())) > 0 {
            let before = Self::from_raw(mlir!(mlirBlockGetPredecessor(self.raw(), 0)));
            before.ops().into_iter().for_each(|jump| {
                jump.redirect(|target| if target == self { block } else { target })
            });
        }
        let parking = mlir!(mlirBlockGetParentRegion(parking_block()));
        assert!(self.raw().ptr != parking_block().ptr);
        mlir!(mlirBlockDetach(self.raw()));
        mlir!(mlirRegionAppendOwnedBlock(parking, self.raw()));
        block
    }

    /// Moves all that follows `op` into a new block after its own.
    pub fn split_after(op: Op) -> Self {
        let rest = op.block().new_after(&[], op.location());
        while let Some(next) = op.next() {
            Builder::at_end(rest).move_here(next);
        }
        rest
    }
}
