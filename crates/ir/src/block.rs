//! Blocks and regions.

use std::iter::successors;

use crate::handle::Span;
use crate::{Op, Value, handle, mlir};

handle!(Region(MlirRegion), Span::Edit);
handle!(Block(MlirBlock), Span::Edit);

impl Region {
    pub fn first_block(self) -> Option<Block> {
        Block::wrap(mlir!(mlirRegionGetFirstBlock(self.raw())))
    }

    pub fn blocks(self) -> Vec<Block> {
        successors(self.first_block(), |block| {
            Block::wrap(mlir!(mlirBlockGetNextInRegion(block.raw())))
        })
        .collect()
    }
}

impl Block {
    pub fn parent(self) -> Op {
        Op::from_raw(mlir!(mlirBlockGetParentOperation(self.raw())))
    }

    pub fn first(self) -> Option<Op> {
        Op::wrap(mlir!(mlirBlockGetFirstOperation(self.raw())))
    }

    pub fn ops(self) -> Vec<Op> {
        successors(self.first(), |op| op.next()).collect()
    }

    /// The operations before the terminator.
    pub fn steps(self) -> Vec<Op> {
        let mut ops = self.ops();
        ops.pop();
        ops
    }

    pub fn terminator(self) -> Op {
        Op::wrap(mlir!(mlirBlockGetTerminator(self.raw()))).expect("the block has a terminator")
    }

    pub fn arguments(self) -> Vec<Value> {
        (0..mlir!(mlirBlockGetNumArguments(self.raw())))
            .map(|index| Value::from_raw(mlir!(mlirBlockGetArgument(self.raw(), index))))
            .collect()
    }

    pub fn argument(self, index: usize) -> Value {
        assert!((index as isize) < mlir!(mlirBlockGetNumArguments(self.raw())));
        Value::from_raw(mlir!(mlirBlockGetArgument(self.raw(), index as isize)))
    }
}
