//! Runs the iterations of a parallel loop on as many threads as its module may use.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use super::Instance;
use super::pool::Pool;
use super::table::{SERIAL_WORK, has_failed};
use super::watch::Watched;

/// Each thread takes about this many pieces, so that a late or slow one holds nobody up for long.
const PIECES_PER_THREAD: usize = 8;

/// Runs the iterations from the first number up to the second.
type Task = unsafe extern "C" fn(*const u64, usize, usize);

/// The values that a loop's body uses.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Captures(*const u64);

// SAFETY: the words are only read, and the compiler has shown the iterations' writes to be disjoint.
unsafe impl Sync for Captures {}

/// Runs iterations `0..count`, which do about `work` operations in all.
pub(super) unsafe extern "C" fn parallel(
    instance: &Instance,
    task: Task,
    captures: Captures,
    count: isize,
    work: usize,
) {
    let count = count.max(0).unsigned_abs();
    let captures = &captures;
    // SAFETY: `task` and `captures` belong together, and each iteration is run once.
    let run = move |start, end| unsafe { task(captures.0, start, end) };
    if instance.helpers == 0 || count <= 1 || work < SERIAL_WORK {
        return run(0, count);
    }
    let pool = Pool::get();
    // A forked process starts its workers here. If it cannot, the caller takes every piece.
    let _ = pool.grow_to(instance.helpers);

    let piece = count.div_ceil((instance.helpers + 1) * PIECES_PER_THREAD);
    let (next, failure) = (AtomicUsize::new(0), OnceLock::new());
    let take_pieces = || loop {
        let start = next.fetch_add(piece, Ordering::Relaxed);
        if start >= count {
            break;
        }
        run(start, count.min(start + piece));
        if has_failed(instance) != 0 {
            next.fetch_max(count, Ordering::Relaxed);
        }
    };
    // The helpers' scratch is kept with the caller's, if that is kept.
    let scratches = instance.with_state(|state| {
        let scratch = state.heap.scratch.as_mut();
        let kept = scratch.filter(|scratch| state.heap.has_arena || scratch.capacity() > 0)?;
        Some(Mutex::new(std::mem::take(&mut kept.helpers)))
    });
    let idle = || Some(scratches.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner));
    let help = || {
        let work = || {
            if let Some(scratch) = idle().map(|mut idle| idle.pop().unwrap_or_default()) {
                instance.with_state(|state| state.heap.scratch = Some(scratch));
            }
            take_pieces();
            0
        };
        instance.run_alone(None, work, |outcome, heap| {
            if let Err(error) = outcome {
                failure.get_or_init(|| error);
            }
            if let Some(mut idle) = idle()
                && let Some(mut scratch) = heap.scratch.take()
            {
                scratch.settle();
                idle.push(scratch);
            }
        })
    };
    Watched::with_current(|watched| {
        let help = || watched.map_or_else(help, |watched| watched.on_this_thread(false, help));
        // SAFETY: generated code does not unwind, and nothing round it here panics.
        unsafe { pool.share(instance.helpers.min(count - 1), &help, take_pieces) }
    });
    instance.with_state(|state| {
        if let Some((scratch, mut idle)) = state.heap.scratch.as_mut().zip(idle()) {
            scratch.helpers = std::mem::take(&mut idle);
        }
        failure.into_inner().into_iter().for_each(|error| state.fail(error));
    });
}
