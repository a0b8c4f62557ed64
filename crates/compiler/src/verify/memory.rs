//! What the checks cannot see as the code runs: frees, writes to what is only lent, and layouts.

use std::cell::OnceCell;
use std::collections::HashSet;

use mlir_memref_ir::{Attr, Op, Ty, Value};

use super::{Verdict, require};
use crate::analysis::aliases::{Aliases, last_in_block};
use crate::analysis::calls::enclosing_function;
use crate::analysis::effects::{Effect, MASKED_ACCESSES, effect_of};

pub(super) struct Memory {
    module: Op,
    constants: HashSet<String>,
    /// These two are found only if they are needed, which in a module of tensors they are not.
    aliases: OnceCell<Aliases>,
    has_byte_views: OnceCell<bool>,
}

impl Memory {
    pub fn of(module: Op) -> Self {
        let is_constant = |op: &Op| op.is("memref.global") && op.has("constant");
        let constants =
            module.body().ops().into_iter().filter(is_constant).map(Op::symbol).collect();
        Self { module, constants, aliases: OnceCell::new(), has_byte_views: OnceCell::new() }
    }

    fn aliases(&self) -> &Aliases {
        self.aliases.get_or_init(|| Aliases::of(self.module))
    }

    pub fn check(&self, op: Op) -> Verdict {
        match op.name() {
            "memref.alloc" | "memref.alloca" => check_row_major(op.result().ty()),
            "memref.global" => {
                op.attr("type").and_then(Attr::as_ty).map_or(Ok(()), check_row_major)
            }
            "memref.dealloc" => require(
                self.is_last_use(op),
                "is not plainly the last use of an allocation of its block: remove it, and the compiler frees the memory",
            ),
            "memref.get_global" if self.constants.contains(&op.text("name")) => {
                require(self.is_only_read(op), "gives a constant, which may then be written")
            }
            "bufferization.to_buffer" => {
                let ty = op.result().ty();
                let is_any_layout = ty.layout().is_some_and(|(strides, offset)| {
                    offset.is_none() && strides.iter().all(Option::is_none)
                });
                require(
                    ty.has_identity_layout() || is_any_layout,
                    "claims a layout that is not checked",
                )?;
                require(
                    !op.has("read_only") || self.is_only_read(op),
                    "is `read_only`, but its result may be written",
                )
            }
            // An `i1` or an `i4` that is loaded must have its other bits clear.
            "memref.view" => require(
                op.result()
                    .ty()
                    .element()
                    .integer_bits()
                    .is_none_or(|bits| bits >= 8 && bits.is_power_of_two()),
                "takes bytes for integers that do not fill them",
            ),
            // Only views of bytes are row-major and yet overlap in part. The copy is then a `memcpy`.
            "memref.copy" => require(
                !self.has_byte_views.get_or_init(|| !self.module.find(&["memref.view"]).is_empty())
                    || self.aliases().are_apart(op.operand(0), op.operand(1)),
                "may be between views that overlap",
            ),
            "vector.load" | "affine.vector_load" => check_lanes(op.operand(0), op.result(), None),
            "vector.store" | "affine.vector_store" => {
                check_lanes(op.operand(1), op.operand(0), None)
            }
            name if MASKED_ACCESSES.contains(&name) => {
                check_lanes(op.operand(0), op.operand(op.operands().len() - 1), Some(1))
            }
            _ => Ok(()),
        }
    }

    /// Nothing can follow a memref out of its function, but Rust copies one that it is given.
    fn is_only_read(&self, op: Op) -> bool {
        let (fate, _) = self.aliases().follow(op.result());
        let is_root = enclosing_function(op).is_some_and(|own| self.aliases().calls.is_root(own));
        !fate.may_change() && (!fate.is_returned || is_root)
    }

    fn is_last_use(&self, free: Op) -> bool {
        let Some(allocation) = free.operand(0).defined_by("memref.alloc") else { return false };
        let (fate, mut users) = self.aliases().follow(allocation.result());
        // A tensor reads its memref at each of its own uses, and a buffer of it may be that memref.
        let tensors = users.iter().filter(|user| user.is("bufferization.to_tensor"));
        let readers: Vec<_> =
            tensors.flat_map(|user| user.result().uses()).map(|(user, _)| user).collect();
        let is_exposed = readers.iter().any(|reader| reader.is("bufferization.to_buffer"));
        users.extend(readers);
        !fate.escapes
            && !is_exposed
            && users.iter().filter(|user| effect_of(**user) == Effect::Free).count() == 1
            && last_in_block(allocation.block(), allocation, &users) == Some(free)
    }
}

fn check_row_major(ty: Ty) -> Verdict {
    require(ty.has_identity_layout(), "has a layout that may reach outside its memory")
}

/// The checks take the lanes of a row to be the elements of the last axis.
fn check_lanes(array: Value, vector: Value, rank: Option<usize>) -> Verdict {
    let (array, own) = (array.ty(), vector.ty().rank());
    require(
        own <= array.rank() && rank.is_none_or(|rank| rank == own),
        "has lanes that are not checked",
    )?;
    require(
        array
            .layout()
            .is_none_or(|(strides, _)| strides.last().is_none_or(|&last| last == Some(1))),
        "is on a memref whose last axis may have gaps",
    )
}
