//! Blocks and regions.

use std::iter::successors;

use super::{Loc, Op, Ty, Value, handle, mlir};

handle!(Region(MlirRegion));
handle!(Block(MlirBlock));

impl Region {
    pub fn blocks(self) -> Vec<Block> {
        let first = Block::wrap(mlir!(mlirRegionGetFirstBlock(self.0)));
        successors(first, |block| Block::wrap(mlir!(mlirBlockGetNextInRegion(block.0)))).collect()
    }

    pub fn append_block(self, arguments: &[Ty], location: Loc) -> Block {
        let block = Block::new(arguments, location);
        mlir!(mlirRegionAppendOwnedBlock(self.0, block.0));
        block
    }

    pub fn prepend_block(self, arguments: &[Ty], location: Loc) -> Block {
        let block = Block::new(arguments, location);
        mlir!(mlirRegionInsertOwnedBlock(self.0, 0, block.0));
        block
    }
}

impl Block {
    fn new(arguments: &[Ty], location: Loc) -> Self {
        let (types, locations): (Vec<_>, Vec<_>) =
            arguments.iter().map(|ty| (ty.0, location.0)).unzip();
        Self(mlir!(mlirBlockCreate(types.len() as isize, types.as_ptr(), locations.as_ptr())))
    }

    pub fn parent(self) -> Op {
        Op(mlir!(mlirBlockGetParentOperation(self.0)))
    }

    pub fn first(self) -> Option<Op> {
        Op::wrap(mlir!(mlirBlockGetFirstOperation(self.0)))
    }

    pub fn ops(self) -> Vec<Op> {
        successors(self.first(), |op| op.next()).collect()
    }

    pub fn terminator(self) -> Op {
        Op::wrap(mlir!(mlirBlockGetTerminator(self.0))).expect("the block has a terminator")
    }

    pub fn arguments(self) -> Vec<Value> {
        (0..mlir!(mlirBlockGetNumArguments(self.0)))
            .map(|index| Value(mlir!(mlirBlockGetArgument(self.0, index))))
            .collect()
    }

    pub fn insert_argument(self, index: usize, ty: Ty) -> Value {
        assert!(index <= self.arguments().len());
        Value(mlir!(mlirBlockInsertArgument(
            self.0,
            index as isize,
            ty.0,
            self.parent().location().0
        )))
    }

    pub fn erase_argument(self, index: usize) {
        assert!(self.arguments()[index].is_unused());
        mlir!(mlirBlockEraseArgument(self.0, index as u32));
    }

    /// Moves all that follows `op` into a new block after this one.
    pub fn split_after(self, op: Op) -> Self {
        let rest = Self::new(&[], op.location());
        mlir!(mlirRegionInsertOwnedBlockAfter(
            mlir_sys::mlirBlockGetParentRegion(self.0),
            self.0,
            rest.0
        ));
        while let Some(next) = op.next() {
            next.detach();
            mlir!(mlirBlockAppendOwnedOperation(rest.0, next.0));
        }
        rest
    }
}
