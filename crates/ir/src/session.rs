//! What belongs to the one module that a thread has open.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::c_void;
use std::sync::{LazyLock, Mutex, PoisonError};

use mlir_sys::{MlirBlock, MlirOperation};

use crate::{Attr, Ty, mlir};

pub(crate) struct Session {
    /// A module that holds what has been erased, until that can be freed.
    pub parked: MlirOperation,
    /// Whether the module may have changed since it was last verified.
    pub is_edited: bool,
    /// Operations' names, by the address of their identifiers.
    pub names: BTreeMap<*const c_void, &'static str>,
    pub attrs: HashMap<String, Attr>,
    pub types: HashMap<String, Ty>,
}

thread_local! {
    pub(crate) static SESSION: RefCell<Option<Session>> = const { RefCell::new(None) };
}

/// `action` must not come back here.
pub(crate) fn with<R>(action: impl FnOnce(&mut Session) -> R) -> R {
    SESSION.with_borrow_mut(|session| action(session.as_mut().expect("a module is open")))
}

pub(crate) fn note_edit() {
    with(|session| session.is_edited = true);
}

pub(crate) fn parking_block() -> MlirBlock {
    let parked = with(|session| session.parked);
    mlir!(mlirRegionGetFirstBlock(mlir_sys::mlirOperationGetRegion(parked, 0)))
}

/// Keeps a name for good. Only registered operations' names come here, so there are few.
pub(crate) fn intern(name: &str) -> &'static str {
    static NAMES: LazyLock<Mutex<HashSet<&str>>> = LazyLock::new(Mutex::default);
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(name).copied().unwrap_or_else(|| {
        let kept: &str = String::from(name).leak();
        names.insert(kept);
        kept
    })
}
