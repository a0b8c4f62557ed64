//! The functions in the table through which generated code reaches the runtime.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

pub(crate) use mlir_memref_format::table::*;

use super::threads::parallel;
use super::{CallState, Instance};
use crate::dense::Allocation;
use crate::error::{Location, Result, error};

/// The slots that come before the imports.
pub(crate) fn slots(instance: &Instance) -> [*const (); TableSlot::FirstImport as usize] {
    let mut slots = [ptr::null(); _];
    slots[TableSlot::Instance as usize] = ptr::from_ref(instance).cast();
    slots[TableSlot::Allocate as usize] = allocate as _;
    slots[TableSlot::Release as usize] = release as _;
    slots[TableSlot::Reallocate as usize] = reallocate as _;
    slots[TableSlot::Fail as usize] = fail as _;
    slots[TableSlot::HasFailed as usize] = has_failed as _;
    slots[TableSlot::CallHost as usize] = call_host as _;
    slots[TableSlot::Parallel as usize] = parallel as _;
    slots[TableSlot::Mark as usize] = mark as _;
    slots[TableSlot::Sweep as usize] = sweep as _;
    slots
}

/// Returns null, and fails the call, if there is no memory.
extern "C" fn allocate(instance: &Instance, size: usize, alignment: usize, zeroed: u64) -> *mut u8 {
    let allocation = Allocation::aligned(size, alignment, CallState::likely_element(), zeroed != 0);
    instance.with_state(|state| match allocation {
        Ok(allocation) => state.heap.record(allocation),
        Err(error) => {
            state.fail(error);
            ptr::null_mut()
        }
    })
}

unsafe extern "C" fn release(instance: &Instance, memory: *mut u8) {
    // SAFETY: a kernel frees only what it may pass to `free`.
    instance.with_state(|state| drop(unsafe { state.heap.take(memory.expose_provenance()) }));
}

unsafe extern "C" fn reallocate(instance: &Instance, memory: *mut u8, size: usize) -> *mut u8 {
    let grown = allocate(instance, size, 1, 1);
    // SAFETY: as for `release`. The copy stays within both allocations.
    unsafe {
        if let Some(old) = instance.with_state(|state| state.heap.take(memory.expose_provenance()))
            && !grown.is_null()
        {
            let old_size = old.size().unwrap_or_else(|| crate::os::malloc_size(memory));
            grown.copy_from_nonoverlapping(memory, old_size.min(size));
        }
    }
    grown
}

extern "C" fn mark(instance: &Instance) -> u64 {
    instance.with_state(|state| state.heap.mark())
}

unsafe extern "C" fn sweep(instance: &Instance, mark: u64, kept: *const usize, count: usize) {
    // SAFETY: the kernel passes this many addresses.
    let kept = if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(kept, count) } };
    instance.with_state(|state| state.heap.sweep(mark, kept));
}

/// `text` holds the message and then the file's name, each ended by a NUL. Line 0 is unknown.
unsafe extern "C" fn fail(
    instance: &Instance,
    text: *const c_char,
    line: u64,
    column: u64,
    a: i64,
    b: i64,
) {
    // SAFETY: the compiler emits both strings as one constant.
    let (message, file) = unsafe {
        let message = CStr::from_ptr(text);
        (message, CStr::from_ptr(text.add(message.count_bytes() + 1)))
    };
    let message = message
        .to_string_lossy()
        .replace(PLACEHOLDERS[0], &a.to_string())
        .replace(PLACEHOLDERS[1], &b.to_string());
    let location = Location::new(file.to_string_lossy().into(), line as u32, column as u32);
    instance.with_state(|state| {
        state.fail(error!(CheckFailed, "{message}").at((line != 0).then_some(location)))
    });
}

pub(super) extern "C" fn has_failed(instance: &Instance) -> i32 {
    instance.with_state(|state| state.failure.is_some().into())
}

unsafe extern "C" fn call_host(instance: &Instance, import: usize, frame: *mut u64) {
    let Some(Some(host)) = instance.hosts.get(import) else {
        return instance
            .with_state(|state| state.fail(error!(Host, "import {import} is not bound")));
    };
    // SAFETY: the frame was laid out, and zeroed, from the signature that gave this length.
    let frame = unsafe { std::slice::from_raw_parts_mut(frame, host.frame_length) };
    if let Err(error) = contain(|| (host.body)(frame)).flatten() {
        let error = error.context(format_args!("host function @{}", host.name));
        // After an earlier failure this drops the closure's error, which runs the user's code.
        let _ = contain(|| instance.with_state(|state| state.fail(error)));
    }
}

/// Turns a panic into an error, because unwinding into a kernel would abort.
fn contain<R>(action: impl FnOnce() -> R) -> Result<R> {
    catch_unwind(AssertUnwindSafe(action)).map_err(|payload| {
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or_else(|| payload.downcast_ref().copied());
        let error = error!(Host, "panicked: {}", text.unwrap_or("(not a string)"));
        // Dropping a payload can panic with another, and so on without end.
        if let Err(next) = catch_unwind(AssertUnwindSafe(|| drop(payload))) {
            std::mem::forget(next);
        }
        error
    })
}
