//! Moves LLVM values into and out of a [frame].

use mlir_memref_format::error::{Result, bail, list};
use mlir_memref_format::frame;
use mlir_memref_format::frame::Word;
use mlir_memref_format::signature::Signature;
use mlir_memref_ir::{Builder, Op, Ty, Value};

/// The scalars that make up these types.
fn leaves(types: &[Ty]) -> Vec<Ty> {
    types
        .iter()
        .flat_map(|ty| ty.fields().map_or_else(|| vec![*ty], |fields| leaves(&fields)))
        .collect()
}

/// A vector that a kernel captures takes several words.
fn word_count(leaf: Ty) -> usize {
    (leaf.size().unwrap_or(8) as usize).div_ceil(8)
}

pub(super) fn length(types: &[Ty]) -> usize {
    leaves(types).into_iter().map(word_count).sum()
}

/// Checks that a lowered function takes and returns what its signature lowers to.
pub(super) fn check(function: Op, signature: &Signature) -> Result<()> {
    let (inputs, results) = function.function_type();
    let parameters = signature.parameters().iter().map(|parameter| parameter.ty()).collect();
    for (verb, lowered, declared) in [
        ("takes", inputs, parameters),
        ("returns", results, signature.results().iter().collect::<Vec<_>>()),
    ] {
        let context = function.context();
        let ty = |word| match word {
            Word::Pointer => context.pointer(),
            Word::Integer(bits) => context.integer(bits as u32),
            Word::Float(element) => context.ty(&element.to_string()),
        };
        let expected: Vec<_> = declared.into_iter().flat_map(frame::words).map(ty).collect();
        let in_words = |leaf: Ty| match leaf.integer_bits() {
            Some(128) => vec![context.integer(64); 2],
            _ if leaf.is_pointer() => vec![context.pointer()],
            _ => vec![leaf],
        };
        let actual: Vec<_> = leaves(&lowered).into_iter().flat_map(in_words).collect();
        if actual != expected {
            let (actual, expected) = (list(actual), list(expected));
            bail!(
                Compile,
                "@{} {verb} ({actual}) once lowered, but its signature {signature} calls for ({expected})",
                function.symbol()
            );
        }
    }
    Ok(())
}

/// Reads or writes one word after another.
pub(super) struct Cursor {
    pub b: Builder,
    pub frame: Value,
    pub word: usize,
}

impl Cursor {
    fn advance(&mut self, leaf: Ty) -> Value {
        self.word += word_count(leaf);
        self.b.word(self.frame, self.word - word_count(leaf))
    }

    pub fn load(&mut self, ty: Ty) -> Value {
        let b = self.b;
        let Some(fields) = ty.fields() else { return b.read(self.advance(ty), ty) };
        fields.into_iter().enumerate().fold(b.llvm_zero(ty), |whole, (position, field)| {
            b.with_field(whole, position, self.load(field))
        })
    }

    pub fn store(&mut self, value: Value) {
        let b = self.b;
        let Some(fields) = value.ty().fields() else {
            // Rust reads the whole word.
            let place = self.advance(value.ty());
            b.write(b.llvm_integer(0, 64), place);
            return b.write(value, place);
        };
        for (position, field) in fields.into_iter().enumerate() {
            self.store(b.field(value, position, field));
        }
    }
}
