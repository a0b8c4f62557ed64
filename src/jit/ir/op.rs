//! Operations.

use std::iter::successors;

use super::{
    Attr, Block, Context, Loc, Map, Region, Value, bytes, collect_text, handle, mlir, string_ref,
};

handle!(Op(MlirOperation));

impl Op {
    pub fn name(&self) -> &str {
        std::str::from_utf8(bytes(mlir!(mlirIdentifierStr(mlir_sys::mlirOperationGetName(self.0)))))
            .unwrap_or_default()
    }

    pub fn is(self, name: &str) -> bool {
        self.name() == name
    }

    pub fn is_registered(self) -> bool {
        mlir!(mlirContextIsRegisteredOperation(self.context().0, string_ref(self.name())))
    }

    pub fn dialect(&self) -> &str {
        self.name().split('.').next().unwrap_or_default()
    }

    pub fn context(self) -> Context {
        Context(mlir!(mlirOperationGetContext(self.0)))
    }

    pub fn location(self) -> Loc {
        Loc(mlir!(mlirOperationGetLocation(self.0)))
    }

    pub fn set_location(self, location: Loc) {
        mlir!(mlirOperationSetLocation(self.0, location.0));
    }

    pub fn operands(self) -> Vec<Value> {
        (0..mlir!(mlirOperationGetNumOperands(self.0)))
            .map(|index| Value(mlir!(mlirOperationGetOperand(self.0, index))))
            .collect()
    }

    pub fn operand(self, index: usize) -> Value {
        assert!(
            (index as isize) < mlir!(mlirOperationGetNumOperands(self.0)),
            "{} has no operand {index}",
            self.name()
        );
        Value(mlir!(mlirOperationGetOperand(self.0, index as isize)))
    }

    /// The operands, grouped as `operandSegmentSizes` says.
    pub fn operand_groups(self) -> Vec<Vec<Value>> {
        let mut operands = self.operands().into_iter();
        self.integers("operandSegmentSizes")
            .iter()
            .map(|&count| operands.by_ref().take(count as usize).collect())
            .collect()
    }

    pub fn set_operand(self, index: usize, value: Value) {
        assert!(
            (index as isize) < mlir!(mlirOperationGetNumOperands(self.0)),
            "{} has no operand {index}",
            self.name()
        );
        mlir!(mlirOperationSetOperand(self.0, index as isize, value.0));
    }

    pub fn set_operands(self, values: &[Value]) {
        let raw: Vec<_> = values.iter().map(|value| value.0).collect();
        mlir!(mlirOperationSetOperands(self.0, raw.len() as isize, raw.as_ptr()));
    }

    pub fn results(self) -> Vec<Value> {
        (0..mlir!(mlirOperationGetNumResults(self.0)))
            .map(|index| Value(mlir!(mlirOperationGetResult(self.0, index))))
            .collect()
    }

    /// The first result.
    pub fn result(self) -> Value {
        self.results()[0]
    }

    pub fn attr(self, name: &str) -> Option<Attr> {
        Attr::wrap(mlir!(mlirOperationGetAttributeByName(self.0, string_ref(name))))
    }

    pub fn set_attr(self, name: &str, value: Attr) {
        mlir!(mlirOperationSetAttributeByName(self.0, string_ref(name), value.0));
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

    /// Gives a symbol of the module another name, in all of its uses too.
    pub fn rename(self, name: &str) {
        let (old, module) = (self.symbol(), self.parent().unwrap_or(self));
        for user in module.descendants().into_iter().filter(|op| op.parent() == Some(module)) {
            mlir!(mlirSymbolTableReplaceAllSymbolUses(string_ref(&old), string_ref(name), user.0));
        }
        self.set_attr("sym_name", self.context().string(name));
    }

    /// One map for each operand, if this is a structured linalg operation.
    pub fn indexing_maps(self) -> Option<Vec<Map>> {
        let maps = Attr::wrap(mlir!(mlirLinalgGetIndexingMapsAttribute(self.0)))?;
        Some(maps.elements().into_iter().map(Attr::map).collect())
    }

    pub fn regions(self) -> Vec<Region> {
        (0..mlir!(mlirOperationGetNumRegions(self.0)))
            .map(|index| Region(mlir!(mlirOperationGetRegion(self.0, index))))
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
        Block::wrap(mlir!(mlirOperationGetBlock(self.0))).expect("the operation is in a block")
    }

    pub fn parent(self) -> Option<Self> {
        Self::wrap(mlir!(mlirOperationGetParentOperation(self.0)))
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
        Self::wrap(mlir!(mlirOperationGetNextInBlock(self.0)))
    }

    /// Whether this comes before `other`, which must be in the same block.
    pub fn is_before(self, other: Self) -> bool {
        self.block() == other.block() && mlir!(mlirOperationIsBeforeInBlock(self.0, other.0))
    }

    /// Every operation inside this one, each before those inside it.
    pub fn descendants(self) -> Vec<Self> {
        let children = |op: Self| op.blocks().into_iter().flat_map(Block::ops).rev();
        let (mut found, mut pending) = (Vec::new(), children(self).collect::<Vec<_>>());
        while let Some(op) = pending.pop() {
            found.push(op);
            pending.extend(children(op));
        }
        found
    }

    /// The operations inside this one that have one of these names.
    pub fn find(self, names: &[&str]) -> Vec<Self> {
        self.descendants().into_iter().filter(|op| names.contains(&op.name())).collect()
    }

    /// The values from outside that this operation and those in it use, each once.
    pub fn captures(self) -> Vec<Value> {
        let mut seen = std::collections::HashSet::new();
        let operands = [self].into_iter().chain(self.descendants()).flat_map(Self::operands);
        operands.filter(|&value| seen.insert(value) && !value.is_inside(self)).collect()
    }

    /// A deep copy, which is in no block yet.
    pub fn duplicate(self) -> Self {
        Self(mlir!(mlirOperationClone(self.0)))
    }

    pub(super) fn detach(self) {
        mlir!(mlirOperationRemoveFromParent(self.0));
    }

    pub fn is_unused(self) -> bool {
        self.results().iter().all(|result| result.is_unused())
    }

    pub fn erase(self) {
        assert!(self.is_unused(), "{} is erased while in use", self.name());
        mlir!(mlirOperationDestroy(self.0));
    }

    /// Erases this operation, with its uses handed to `values`.
    pub fn replace_with(self, values: &[Value]) {
        self.results().iter().zip(values).for_each(|(result, &value)| result.replace_uses(value));
        self.erase();
    }

    /// The contents of the one resource that this operation names, if the module has it.
    pub fn resource_bytes(self) -> Option<Vec<u8>> {
        // The C API gives a resource's length only by printing it, after an outermost operation.
        let (copy, flags) = (self.duplicate(), mlir!(mlirOpPrintingFlagsCreate()));
        mlir!(mlirOpPrintingFlagsAssumeVerified(flags));
        let text = collect_text(|callback, data| {
            mlir!(mlirOperationPrintWithFlags(copy.0, flags, callback, data))
        });
        mlir!(mlirOpPrintingFlagsDestroy(flags));
        copy.erase();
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
            mlir!(mlirOpPrintingFlagsAssumeVerified(flags));
        }
        let text = collect_text(|callback, data| {
            mlir!(mlirOperationPrintWithFlags(self.0, flags, callback, data))
        });
        mlir!(mlirOpPrintingFlagsDestroy(flags));
        text
    }
}
