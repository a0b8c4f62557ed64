//! Puts the code for several CPUs into one object.
//!
//! Each level has its own table, entries, manifest and globals, and all share their constants. The
//! lowest has the names that an object with one level has, so a reader may ignore the others.

use mlir_memref_format::error::Result;
use mlir_memref_format::manifest::{MANIFEST_SYMBOL, Manifest};
use mlir_memref_ir::{LlvmModule, Op};

use super::{Lowered, translate};

/// The levels above the lowest.
#[derive(Default)]
pub(crate) struct Levels {
    pub manifests: Vec<Manifest>,
    /// Each one's bitcode, and its routines.
    code: Vec<(Vec<u8>, String)>,
}

impl Levels {
    /// Takes the next level. Its functions carry their CPU's features with them.
    pub fn add(&mut self, lowered: Lowered, manifest: Manifest) -> Result<()> {
        manifest_global(lowered.ir.module()).erase();
        self.manifests.push(manifest);
        let (module, routines) = translate(lowered, self.manifests.len())?;
        self.code.push((module.bitcode(), routines));
        Ok(())
    }

    /// Puts the manifests after the lowest level's own. Apart, the linker could reorder them.
    pub(super) fn append_manifests(&self, lowest: Op) {
        let global = manifest_global(lowest);
        let mut text = global.text("value");
        text.extend(self.manifests.iter().map(Manifest::to_text));
        global.hold_bytes(text.as_bytes());
    }

    pub(super) fn merge_into(
        &mut self,
        lowest: &mut LlvmModule,
        routines: &mut String,
    ) -> Result<()> {
        for (bitcode, needed) in self.code.drain(..) {
            lowest.merge(&bitcode)?;
            // On one system, the longer text has all that the shorter has.
            if needed.len() > routines.len() {
                *routines = needed;
            }
        }
        Ok(())
    }
}

fn manifest_global(module: Op) -> Op {
    let mut globals = module.body().ops().into_iter().filter(|op| op.is("llvm.mlir.global"));
    globals.rfind(|global| global.symbol() == MANIFEST_SYMBOL).expect("`entry` has run")
}
