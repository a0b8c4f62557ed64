//! Creates operations at a place in a block.

use std::collections::HashMap;

use crate::session::note_edit;
use crate::{Attr, Block, Context, Loc, Op, Ty, Value, mlir, string_ref};

#[derive(Clone, Copy, Debug)]
pub struct Builder {
    pub context: Context,
    pub location: Loc,
    block: Block,
    /// Absent at the end of the block.
    before: Option<Op>,
}

/// An operation that is being described.
#[derive(Debug)]
#[must_use]
pub struct Draft<'a> {
    builder: Builder,
    name: &'a str,
    operands: Vec<Value>,
    results: Vec<Ty>,
    attributes: Vec<(&'a str, Attr)>,
    successors: Vec<Block>,
    regions: usize,
}

impl Builder {
    fn new(block: Block, before: Option<Op>, location: Loc) -> Self {
        Self { context: location.context(), location, block, before }
    }

    pub fn before(op: Op) -> Self {
        Self::new(op.block(), Some(op), op.location())
    }

    pub fn after(op: Op) -> Self {
        Self::new(op.block(), op.next(), op.location())
    }

    pub fn at_start(block: Block) -> Self {
        Self::new(block, block.first(), block.parent().location())
    }

    pub fn at_end(block: Block) -> Self {
        Self::new(block, None, block.parent().location())
    }

    /// The first place where `value` is available.
    pub fn after_value(value: Value) -> Self {
        value.definition().map_or_else(|| Self::at_start(value.block()), Self::after)
    }

    pub fn located(self, location: Loc) -> Self {
        Self { location, ..self }
    }

    pub fn op<'a>(self, name: &'a str, operands: &[Value]) -> Draft<'a> {
        Draft {
            builder: self,
            name,
            operands: operands.to_vec(),
            results: Vec::new(),
            attributes: Vec::new(),
            successors: Vec::new(),
            regions: 0,
        }
    }

    /// An operation whose operands come in groups of varying length.
    pub fn grouped_op<'a>(self, name: &'a str, groups: &[&[Value]]) -> Draft<'a> {
        let sizes: Vec<_> = groups.iter().map(|group| group.len() as i32).collect();
        self.op(name, &groups.concat()).attr("operandSegmentSizes", self.context.i32s(&sizes))
    }

    /// Gives `op` a block at the end of one of its regions, and builds there.
    pub fn add_block(self, op: Op, region: usize, arguments: &[Ty]) -> (Self, Vec<Value>) {
        let block = op.regions()[region].append_block(arguments, self.location);
        (Self::new(block, None, self.location), block.arguments())
    }

    /// The block in which it builds, which follows the operation that it builds before.
    pub fn block(self) -> Block {
        self.before.map_or(self.block, Op::block)
    }

    /// `block` is [`block`](Self::block), and `op` is in no block.
    fn insert(self, block: mlir_sys::MlirBlock, op: Op) -> Op {
        note_edit();
        match self.before {
            Some(before) => {
                mlir!(mlirBlockInsertOwnedOperationBefore(block, before.raw(), op.raw()))
            }
            None => mlir!(mlirBlockAppendOwnedOperation(block, op.raw())),
        }
        op
    }

    pub fn move_here(self, op: Op) {
        let block = self.block();
        assert!(
            block.parent().ancestors().all(|outer| outer != op),
            "an operation cannot hold itself"
        );
        if self.before != Some(op) {
            op.detach();
            self.insert(block.raw(), op);
        }
    }

    /// Moves here all of a block but its terminator, and returns that one's operands.
    pub fn splice(self, body: Block) -> Vec<Value> {
        body.steps().into_iter().for_each(|op| self.move_here(op));
        body.terminator().operands()
    }

    /// Copies here all of a block but its terminator, and returns what it yields for these arguments.
    pub fn inline(self, body: Block, arguments: &[Value]) -> Vec<Value> {
        let mut mapping = body.arguments().into_iter().zip(arguments.iter().copied()).collect();
        body.steps().into_iter().for_each(|op| _ = self.copy(op, &mut mapping));
        let yielded = body.terminator().operands().into_iter();
        yielded.map(|value| mapping.get(&value).copied().unwrap_or(value)).collect()
    }

    /// Copies `op` here with its operands looked up in `mapping`, to which its results are added.
    pub fn copy(self, op: Op, mapping: &mut HashMap<Value, Value>) -> Op {
        let copy =
            self.insert(self.block().raw(), Op::from_raw(mlir!(mlirOperationClone(op.raw()))));
        for inner in copy.with_descendants() {
            for (index, operand) in inner.operands().into_iter().enumerate() {
                if let Some(&replacement) = mapping.get(&operand) {
                    inner.set_operand(index, replacement);
                }
            }
        }
        mapping.extend(op.results().into_iter().zip(copy.results()));
        copy
    }
}

impl<'a> Draft<'a> {
    pub fn attr(mut self, name: &'a str, value: Attr) -> Self {
        self.attributes.push((name, value));
        self
    }

    pub fn results(mut self, types: &[Ty]) -> Self {
        self.results = types.to_vec();
        self
    }

    pub fn successors(mut self, blocks: &[Block]) -> Self {
        self.successors = blocks.to_vec();
        self
    }

    /// Gives the operation this many empty regions.
    pub fn regions(mut self, count: usize) -> Self {
        self.regions = count;
        self
    }

    pub fn build(self) -> Op {
        let operands: Vec<_> = self.operands.iter().map(|operand| operand.raw()).collect();
        let results: Vec<_> = self.results.iter().map(|ty| ty.raw()).collect();
        let successors: Vec<_> = self.successors.iter().map(|block| block.raw()).collect();
        let context = self.builder.context;
        let attributes: Vec<_> =
            self.attributes.iter().map(|&(name, value)| context.named(name, value)).collect();
        let block = self.builder.block().raw();
        let regions: Vec<_> = (0..self.regions).map(|_| mlir!(mlirRegionCreate())).collect();
        let state =
            &mut mlir!(mlirOperationStateGet(string_ref(self.name), self.builder.location.raw()));
        mlir!(mlirOperationStateAddOperands(state, operands.len() as isize, operands.as_ptr()));
        mlir!(mlirOperationStateAddResults(state, results.len() as isize, results.as_ptr()));
        mlir!(mlirOperationStateAddSuccessors(
            state,
            successors.len() as isize,
            successors.as_ptr()
        ));
        mlir!(mlirOperationStateAddOwnedRegions(state, regions.len() as isize, regions.as_ptr()));
        mlir!(mlirOperationStateAddAttributes(
            state,
            attributes.len() as isize,
            attributes.as_ptr()
        ));
        self.builder.insert(block, Op::from_raw(mlir!(mlirOperationCreate(state))))
    }

    /// Builds an operation with one result.
    pub fn value(self, ty: Ty) -> Value {
        self.results(&[ty]).build().result()
    }
}
