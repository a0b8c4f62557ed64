//! Memory that kernels only read, and that any number of modules may share.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::heap::GLOBAL;
use super::table::CONSTANTS_ALIGNMENT;
use crate::abi::strided::Strided;
use crate::dense::Allocation;
use crate::element::ElementType;
use crate::error::Result;
use crate::os::is_read_only;

pub(crate) struct Constant {
    addresses: Range<usize>,
    /// Whether it is our own copy of a module's constants.
    is_copy: bool,
    _owner: Box<dyn Send + Sync>,
}

/// Each one that is in use.
fn registry() -> MutexGuard<'static, Vec<Weak<Constant>>> {
    static ALL: Mutex<Vec<Weak<Constant>>> = Mutex::new(Vec::new());
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Constant {
    /// Stands for memory that `owner` keeps alive.
    pub fn lent(addresses: Range<usize>, owner: impl Send + Sync + 'static) -> Arc<Self> {
        Self { addresses, is_copy: false, _owner: Box::new(owner) }.register(&mut registry())
    }

    /// A copy of these bytes, which is made only if no module has one.
    pub fn shared_copy(bytes: &[u8]) -> Result<Arc<Self>> {
        let mut all = registry();
        let is_same = |other: &Arc<Self>| {
            let Range { start, end } = other.addresses;
            let start_pointer = std::ptr::with_exposed_provenance::<u8>(start);
            // SAFETY: a copy is initialised, never written again, and alive while `other` is.
            other.is_copy
                && unsafe { std::slice::from_raw_parts(start_pointer, end - start) } == bytes
        };
        if let Some(same) = all.iter().filter_map(Weak::upgrade).find(is_same) {
            return Ok(same);
        }
        let copy = Allocation::aligned(bytes.len(), CONSTANTS_ALIGNMENT, ElementType::I8, false)?;
        // SAFETY: the allocation is new, and has this length.
        unsafe { copy.start().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        let start = copy.start().expose_provenance();
        let addresses = start..start + bytes.len();
        Ok(Self { addresses, is_copy: true, _owner: Box::new(copy) }.register(&mut all))
    }

    fn register(self, all: &mut Vec<Weak<Self>>) -> Arc<Self> {
        let constant = Arc::new(self);
        if all.len() == all.capacity() {
            all.retain(|other| other.strong_count() > 0);
        }
        all.push(Arc::downgrade(&constant));
        constant
    }

    pub fn start(&self) -> *const () {
        std::ptr::with_exposed_provenance(self.addresses.start)
    }
}

/// Whether `array`, whose descriptor names this allocation, is part of a constant global. Its
/// descriptor does not say.
pub(crate) fn is_constant(array: &Strided, allocated: u64) -> bool {
    let is_registered = || {
        let all = registry();
        all.iter().filter_map(Weak::upgrade).any(|own| own.addresses.contains(&array.data.addr()))
    };
    allocated == GLOBAL as u64 && !array.is_empty() && (is_read_only(array.data) || is_registered())
}
