//! Moves LLVM values into and out of a [frame](crate::abi::frame).

use crate::abi::frame::{self, Word};
use crate::error::{Result, bail, list};
use crate::jit::ir::{Builder, Op, Ty, Value};
use crate::signature::Signature;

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
    let parameters = signature.parameters.iter().map(|parameter| &parameter.ty).collect();
    for (verb, lowered, declared) in [
        ("takes", inputs, parameters),
        ("returns", results, signature.results.iter().collect::<Vec<_>>()),
    ] {
        let actual = list(leaves(&lowered));
        let expected = list(declared.into_iter().flat_map(frame::words).map(|word| match word {
            Word::Pointer => "!llvm.ptr".into(),
            Word::Integer(bits) => format!("i{bits}"),
            Word::Float(element) => element.to_string(),
        }));
        if actual != expected {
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
            b.op("llvm.insertvalue", &[whole, self.load(field)])
                .attr("position", b.context.i64s(&[position as i64]))
                .value(ty)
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
            self.store(
                b.op("llvm.extractvalue", &[value])
                    .attr("position", b.context.i64s(&[position as i64]))
                    .value(field),
            );
        }
    }
}
