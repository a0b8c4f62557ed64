//! The functions in the table through which generated code reaches the runtime.

use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::Arc;

pub(crate) use mlir_memref_format::table::*;

use super::heap::GLOBAL;
use super::threads::parallel;
use super::watch::{self, Watched};
use super::{Demand, Instance};
use crate::error::{Location, Result, error};

/// Fills the slots that lead to the runtime.
pub(crate) fn fill(slots: &mut [*const ()], instance: &Instance) {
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
    slots[TableSlot::Alarms as usize] =
        instance.ringing.as_ref().map_or(ptr::null(), Arc::as_ptr).cast();
    slots[TableSlot::ShouldStop as usize] = watch::should_stop as _;
    slots[TableSlot::Enter as usize] = watch::enter as _;
    slots[TableSlot::Leave as usize] = watch::leave as _;
}

extern "C" fn allocate(instance: &Instance, size: usize, alignment: usize, wish: u64) -> *mut u8 {
    instance.allocate(Demand { size, alignment, wish: Wish::from_word(wish) })
}

unsafe extern "C" fn release(instance: &Instance, memory: *mut u8) {
    // SAFETY: a kernel frees only what it may pass to `free`.
    instance.with_state(|state| unsafe { state.heap.release(memory.expose_provenance()) });
}

unsafe extern "C" fn reallocate(instance: &Instance, memory: *mut u8, size: usize) -> *mut u8 {
    let wish = Wish { is_zeroed: true, purpose: Purpose::Unknown };
    let grown = instance.allocate(Demand { size, alignment: 1, wish });
    // SAFETY: as for `release`. The copy stays within both allocations.
    unsafe {
        if !grown.is_null() && !memory.is_null() && memory.addr() != GLOBAL {
            let old_size = instance
                .with_state(|state| state.heap.length_at(memory.addr()))
                .unwrap_or_else(|| crate::os::malloc_size(memory));
            grown.copy_from_nonoverlapping(memory, old_size.min(size));
        }
        release(instance, memory);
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
    let stopped = |watched: Option<&Watched<'_>>| watched.map(Watched::reason);
    let error = message.starts_with(STOPPED_TEXT).then(|| Watched::with_current(stopped)).flatten();
    let error = error.unwrap_or_else(|| error!(CheckFailed, "{message}"));
    instance.with_state(|state| state.fail(error.at((line != 0).then_some(location))));
}

pub(super) extern "C" fn has_failed(instance: &Instance) -> i32 {
    instance.has_failed().into()
}

unsafe extern "C" fn call_host(instance: &Instance, import: usize, frame: *mut u64) {
    let Some(Some(host)) = instance.hosts.get(import) else {
        return instance
            .with_state(|state| state.fail(error!(Host, "import {import} is not bound")));
    };
    // SAFETY: the frame was laid out, and zeroed, from the signature that gave this length.
    let frame = unsafe { std::slice::from_raw_parts_mut(frame, host.frame_length) };
    let keep = |memory| _ = instance.with_state(|state| state.heap.record(memory));
    let outcome = contain(|| (host.body)(frame)).flatten();
    if let Err(error) = outcome.map(|memory| memory.into_iter().for_each(keep)) {
        let error = error.context(format_args!("host function @{}", host.name));
        // After an earlier failure this drops the closure's error, which runs the user's code.
        let _ = contain(|| instance.with_state(|state| state.fail(error)));
    }
}

/// Turns a panic into an error, because unwinding into a kernel would abort.
pub(super) fn contain<R>(action: impl FnOnce() -> R) -> Result<R> {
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
