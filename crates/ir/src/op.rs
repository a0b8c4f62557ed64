//! Reading operations.

use std::iter::successors;

use crate::handle::Span;
use crate::{
    Attr, Block, Context, Loc, Map, Region, Value, bytes, collect_text, handle, mlir, session,
    string_ref,
};

handle!(Op(MlirOperation), Span::Edit);

impl Op {
    /// The name, which is empty for an operation of a dialect that MLIR lacks.
    pub fn name(self) -> &'static str {
        let identifier = mlir!(mlirOperationGetName(self.raw())).ptr;
        if let Some(name) = session::with(|session| session.names.get(&identifier).copied()) {
            return name;
        }
        let spelled = self.spelled_name();
        let is_registered =
            mlir!(mlirContextIsRegisteredOperation(self.context().raw(), string_ref(&spelled)));
        let name = if is_registered { session::intern(&spelled) } else { "" };
        session::with(|session| session.names.insert(identifier, name));
        name
    }

    /// The name, whatever the dialect.
    pub fn spelled_name(self) -> String {
        let identifier = mlir!(mlirOperationGetName(self.raw()));
        String::from_utf8_lossy(bytes(mlir!(mlirIdentifierStr(identifier)))).into()
    }

    pub fn is(self, name: &str) -> bool {
        self.name() == name
    }

    pub fn dialect(self) -> &'static str {
        let name = self.name();
        &name[..name.bytes().position(|byte| byte == b'.').unwrap_or(name.len())]
    }

    pub fn context(self) -> Context {
        Context::from_raw(mlir!(mlirOperationGetContext(self.raw())))
    }

    pub fn location(self) -> Loc {
        Loc::from_raw(mlir!(mlirOperationGetLocation(self.raw())))
    }

    pub fn operands(self) -> Vec<Value> {
        (0..mlir!(mlirOperationGetNumOperands(self.raw())))
            .map(|index| Value::from_raw(mlir!(mlirOperationGetOperand(self.raw(), index))))
            .collect()
    }

    pub fn operand(self, index: usize) -> Value {
        assert!(
            (index as isize) < mlir!(mlirOperationGetNumOperands(self.raw())),
            "{} has no operand {index}",
            self.name()
        );
        Value::from_raw(mlir!(mlirOperationGetOperand(self.raw(), index as isize)))
    }

    /// The operands, grouped as `operandSegmentSizes` says.
    pub fn operand_groups(self) -> Vec<Vec<Value>> {
        let mut operands = self.operands().into_iter();
        self.integers("operandSegmentSizes")
            .iter()
            .map(|&count| operands.by_ref().take(count as usize).collect())
            .collect()
    }

    pub fn results(self) -> Vec<Value> {
        (0..mlir!(mlirOperationGetNumResults(self.raw())))
            .map(|index| Value::from_raw(mlir!(mlirOperationGetResult(self.raw(), index))))
            .collect()
    }

    /// The first result.
    pub fn result(self) -> Value {
        assert!(mlir!(mlirOperationGetNumResults(self.raw())) > 0, "{} has no result", self.name());
        Value::from_raw(mlir!(mlirOperationGetResult(self.raw(), 0)))
    }

    /// The results, and then the arguments of its blocks.
    pub fn defined_values(self) -> impl Iterator<Item = Value> {
        self.results().into_iter().chain(self.blocks().into_iter().flat_map(Block::arguments))
    }

    pub fn attr(self, name: &str) -> Option<Attr> {
        Attr::wrap(mlir!(mlirOperationGetAttributeByName(self.raw(), string_ref(name))))
    }

    /// Every attribute, with its name.
    pub fn attrs(self) -> Vec<(String, Attr)> {
        (0..mlir!(mlirOperationGetNumAttributes(self.raw())))
            .map(|index| Attr::read_named(mlir!(mlirOperationGetAttribute(self.raw(), index))))
            .collect()
    }

    /// The names of the attributes that are not the operation's own.
    pub fn stray_attrs(self) -> Vec<String> {
        (0..mlir!(mlirOperationGetNumDiscardableAttributes(self.raw())))
            .map(|index| {
                Attr::read_named(mlir!(mlirOperationGetDiscardableAttribute(self.raw(), index))).0
            })
            .collect()
    }

    pub fn has(self, name: &str) -> bool {
        self.attr(name).is_some()
    }

    /// An attribute that holds a string or names a symbol, or else an empty string.
    pub fn text(self, name: &str) -> String {
        self.attr(name).map(Attr::text).unwrap_or_default()
    }

    /// An attribute that holds integers, or else none.
    pub fn integers(self, name: &str) -> Vec<i64> {
        self.attr(name).map(Attr::integers).unwrap_or_default()
    }

    pub fn symbol(self) -> String {
        self.text("sym_name")
    }

    pub fn callee(self) -> String {
        self.text("callee")
    }

    /// One map for each operand, if this is a structured linalg operation.
    pub fn indexing_maps(self) -> Option<Vec<Map>> {
        (self.dialect() == "linalg" && !self.is_erased()).then_some(())?;
        let maps = Attr::wrap(mlir!(mlirLinalgGetIndexingMapsAttribute(self.raw())))?;
        Some(maps.elements().into_iter().map(Attr::map).collect())
    }

    pub fn regions(self) -> Vec<Region> {
        (0..mlir!(mlirOperationGetNumRegions(self.raw())))
            .map(|index| Region::from_raw(mlir!(mlirOperationGetRegion(self.raw(), index))))
            .collect()
    }

    /// The blocks of all the regions.
    pub fn blocks(self) -> Vec<Block> {
        self.regions().into_iter().flat_map(Region::blocks).collect()
    }

    /// The first block, which the operation must have.
    pub fn body(self) -> Block {
        self.blocks()[0]
    }

    /// The block that holds this operation, which must not be the module.
    pub fn block(self) -> Block {
        Block::wrap(mlir!(mlirOperationGetBlock(self.raw()))).expect("the operation is in a block")
    }

    pub fn parent(self) -> Option<Self> {
        Self::wrap(mlir!(mlirOperationGetParentOperation(self.raw())))
    }

    /// This operation, and then each one around it.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        successors(Some(self), |op| op.parent())
    }

    /// This operation or the one around it that lies directly in `block`.
    pub fn ancestor_in(self, block: Block) -> Option<Self> {
        self.ancestors().find(|op| op.parent().is_some() && op.block() == block)
    }

    pub fn next(self) -> Option<Self> {
        Self::wrap(mlir!(mlirOperationGetNextInBlock(self.raw())))
    }

    /// Whether this comes before `other`, which must be in the same block.
    pub fn is_before(self, other: Self) -> bool {
        self.block() == other.block()
            && mlir!(mlirOperationIsBeforeInBlock(self.raw(), other.raw()))
    }

    /// Every operation inside this one, each before those inside it.
    pub fn descendants(self) -> Vec<Self> {
        self.filter(|_| true)
    }

    /// This operation, and then its [`descendants`](Self::descendants).
    pub fn with_descendants(self) -> impl Iterator<Item = Self> {
        [self].into_iter().chain(self.descendants())
    }

    /// Those of the [`descendants`](Self::descendants) that `is_wanted` picks.
    fn filter(self, is_wanted: impl Fn(Self) -> bool) -> Vec<Self> {
        // A large module is not in the cache, so each operation is visited only once.
        let (mut found, mut pending) = (Vec::new(), Vec::new());
        let enter = |op: Self, pending: &mut Vec<_>| {
            pending.extend(op.blocks().into_iter().rev().filter_map(Block::first))
        };
        enter(self, &mut pending);
        while let Some(op) = pending.pop() {
            if is_wanted(op) {
                found.push(op);
            }
            pending.extend(op.next());
            if mlir!(mlirOperationGetNumRegions(op.raw())) > 0 {
                enter(op, &mut pending);
            }
        }
        found
    }

    /// The operations inside this one that have one of these names.
    pub fn find(self, names: &[&str]) -> Vec<Self> {
        self.filter(|op| names.contains(&op.name()))
    }

    /// As [`descendants`](Self::descendants), less those that have been erased when their turn comes.
    pub fn walk(self) -> impl DoubleEndedIterator<Item = Self> {
        self.descendants().into_iter().filter(|op| !op.is_erased())
    }

    pub fn successors(self) -> Vec<Block> {
        (0..mlir!(mlirOperationGetNumSuccessors(self.raw())))
            .map(|index| Block::from_raw(mlir!(mlirOperationGetSuccessor(self.raw(), index))))
            .collect()
    }

    /// Whether this operation, or one around it, has been erased.
    pub fn is_erased(self) -> bool {
        let outermost = self.ancestors().last().unwrap_or(self).raw();
        session::with(|session| session.parked.ptr == outermost.ptr)
    }

    /// The values from outside that this operation and those in it use, each once.
    pub fn captures(self) -> Vec<Value> {
        let mut seen = std::collections::HashSet::new();
        let operands = self.with_descendants().flat_map(Self::operands);
        operands.filter(|&value| seen.insert(value) && !value.is_inside(self)).collect()
    }

    pub fn is_unused(self) -> bool {
        self.results().iter().all(|result| result.is_unused())
    }

    /// The contents of the one resource that this operation names, if the module has it.
    pub fn resource_bytes(self) -> Option<Vec<u8>> {
        // The C API gives a resource's length only by printing it, after an outermost operation.
        let (copy, flags) =
            (mlir!(mlirOperationClone(self.raw())), mlir!(mlirOpPrintingFlagsCreate()));
        mlir!(mlirOpPrintingFlagsPrintGenericOpForm(flags));
        let text = collect_text(|callback, data| {
            mlir!(mlirOperationPrintWithFlags(copy, flags, callback, data))
        });
        mlir!(mlirOpPrintingFlagsDestroy(flags));
        mlir!(mlirOperationDestroy(copy));
        let digits = text.rsplit_once("{-#")?.1.rsplit_once("\"0x")?.1.split('"').next()?;
        let digit = |digit: u8| char::from(digit).to_digit(16);
        let byte = |pair: &[u8]| Some((digit(pair[0])? << 4 | digit(pair[1])?) as u8);
        // The first four bytes are its alignment.
        digits.as_bytes().chunks_exact(2).skip(4).map(byte).collect()
    }

    /// The operation as text, with large constants left out.
    pub fn print(self) -> String {
        let flags = mlir!(mlirOpPrintingFlagsCreate());
        mlir!(mlirOpPrintingFlagsElideLargeElementsAttrs(flags, 4096));
        mlir!(mlirOpPrintingFlagsElideLargeResourceString(flags, 65536));
        if self.parent().is_some() {
            mlir!(mlirOpPrintingFlagsUseLocalScope(flags));
        }
        let text = collect_text(|callback, data| {
            mlir!(mlirOperationPrintWithFlags(self.raw(), flags, callback, data))
        });
        mlir!(mlirOpPrintingFlagsDestroy(flags));
        text
    }
}
