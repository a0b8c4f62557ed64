//! Reads and sets a module's public globals.

use mlir_memref_format::manifest::Global;

use super::arguments::{has_type, mismatch};
use super::value::Contents;
use super::{Arg, Module, Turn, Value, most_similar};
use crate::abi::strided::Strided;
use crate::dense::OwnedArray;
use crate::error::{Result, bail, error, list};
use crate::signature::Type;

/// A global, whose elements last as long as its module.
pub(crate) struct GlobalArray {
    name: String,
    ty: Type,
    is_mutable: bool,
    elements: Strided,
}

impl GlobalArray {
    pub fn new(Global { name, ty, is_mutable, .. }: &Global, address: *const ()) -> Self {
        let shape: Vec<_> = ty.shape().into_iter().flatten().flatten().copied().collect();
        let elements = Strided::contiguous(ty.element(), address.cast_mut().cast(), &shape);
        Self { name: name.clone(), ty: ty.clone(), is_mutable: *is_mutable, elements }
    }
}

impl Module {
    /// A copy of what a public global, or one that was bound at load, now holds. Constants of 16 KiB or
    /// more that are in the module cannot be read, since they may be held only in packed form.
    ///
    /// # Errors
    ///
    /// Fails if there is no such global, or if this is called from within one of the module's calls.
    pub fn global(&self, name: &str) -> Result<Value> {
        self.with_global(name, |GlobalArray { elements, .. }| {
            // SAFETY: the module is loaded, and no call that could write to the global is running.
            let copy = unsafe { OwnedArray::copy_of(elements, elements.strides.clone())? };
            Ok(Value(Contents::Array(copy)))
        })
    }

    /// Copies an array into such a global, between calls. One of rank 0 also takes a scalar.
    ///
    /// # Errors
    ///
    /// As for [`global`](Self::global), and if it is constant or has another type.
    pub fn set_global<'a>(&self, name: &str, value: impl Into<Arg<'a>>) -> Result<()> {
        self.set_global_to(name, &value.into())
    }

    fn set_global_to(&self, name: &str, value: &Arg<'_>) -> Result<()> {
        self.with_global(name, |GlobalArray { ty, is_mutable, elements, .. }| {
            if !is_mutable {
                bail!(
                    Mismatch,
                    "it is constant, or is a weight that the module only reads, so it cannot be set"
                );
            }
            let mut bytes = [0; 16];
            let scalar = value.scalar().map(|scalar| {
                let size = scalar.element.part_size();
                for (part, word) in bytes.chunks_mut(size).zip(scalar.words) {
                    part.copy_from_slice(&word.to_le_bytes()[..size]);
                }
                Strided::contiguous(scalar.element, bytes.as_mut_ptr(), &[])
            });
            match (ty, scalar.as_ref().or(value.dense())) {
                (Type::Array(own), Some(source)) if has_type(source, own) => {
                    // SAFETY: the types agree, the source is borrowed, and no call is running.
                    unsafe { source.copy_to(elements) };
                    Ok(())
                }
                _ => Err(mismatch(ty, value)),
            }
        })
    }

    fn with_global<R>(
        &self,
        name: &str,
        action: impl FnOnce(&GlobalArray) -> Result<R>,
    ) -> Result<R> {
        let globals = &self.0.globals;
        let Some(global) = globals.iter().find(|global| global.name == name) else {
            let similar = most_similar(name, globals.iter().map(|global| global.name.as_str()));
            return Err(match list(similar.iter().map(|name| format!("@{name}"))).as_str() {
                "" => error!(
                    Mismatch,
                    "no global @{name}: the module has no public arrays, other than large constants"
                ),
                similar => error!(Mismatch, "no public global @{name}: the module has {similar}"),
            });
        };
        let turn = self.0.turn.as_deref().map(Turn::take).transpose();
        turn.and_then(|_turn| action(global))
            .map_err(|error| error.context(format_args!("@{name}")))
    }
}
