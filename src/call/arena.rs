//! Memory that a caller keeps between calls.
#![forbid(unsafe_code)]

use std::fmt;

use super::outputs::Outputs;
use crate::abi::strided::Strided;
use crate::runtime::Scratch;

/// Memory for the temporaries of [`call_into`](crate::Function::call_into).
///
/// The first call plans where each temporary lies, and the arena then grows to hold them. After that,
/// calls with the same sizes allocate nothing, if they have no more than 512 buffers live at once.
/// One arena can serve any functions of any modules, one call at a time. It never shrinks: drop it to
/// free its memory.
#[derive(Default)]
pub struct Arena {
    pub(super) scratch: Option<Box<Scratch>>,
    /// For a frame that is too long for the stack.
    pub(super) frame: Vec<u64>,
    pub(super) outputs: Outputs,
    /// The results that have to be copied, each with its position.
    pub(super) strays: Vec<(Strided, usize)>,
}

impl Arena {
    /// An arena that has no memory yet.
    #[inline]
    pub fn new() -> Self {
        Self::default()
    }

    /// The bytes that it holds for temporaries.
    pub fn capacity(&self) -> usize {
        let all = self.scratch.iter().flat_map(|own| own.helpers.iter().chain([own]));
        all.map(|scratch| scratch.capacity()).sum()
    }
}

impl fmt::Debug for Arena {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Arena").field("capacity", &self.capacity()).finish()
    }
}
