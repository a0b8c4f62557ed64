//! Tells a module's code when one of its calls should stop. One thread watches all calls, and ends
//! once there are none.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{process, thread};

use crate::error::{Result, error};

const LONGEST_SLEEP: Duration = Duration::from_secs(1);
/// Nothing tells us when a flag is set, so it is looked at this often.
const GLANCE: Duration = Duration::from_millis(5);

static CLOCK: Mutex<Clock> = Mutex::new(Clock { slots: Vec::new(), thread: None });
static HAS_CHANGED: Condvar = Condvar::new();

struct Clock {
    /// They are reused, so that a warm call allocates nothing.
    slots: Vec<Option<Slot>>,
    /// The process that the thread is in, which a fork is not, and when it next wakes.
    thread: Option<(u32, Instant)>,
}

/// When a call should stop.
#[derive(Clone)]
pub(super) struct Cue {
    pub deadline: Option<Instant>,
    pub flag: Option<Arc<AtomicBool>>,
}

impl Cue {
    pub fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }

    pub fn has_come(&self) -> bool {
        self.flag.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed)) || self.is_overdue()
    }

    fn next_look(&self, now: Instant) -> Instant {
        let latest = now + if self.flag.is_some() { GLANCE } else { LONGEST_SLEEP };
        self.deadline.filter(|&own| own > now).map_or(latest, |own| own.min(latest))
    }
}

struct Slot {
    cue: Cue,
    /// How many alarms are ringing in the call's module.
    ringing: Arc<AtomicUsize>,
    is_ringing: bool,
}

impl Slot {
    /// Once it rings, it rings for good: the code counts on that as it returns.
    fn rings(&mut self) -> bool {
        if !self.is_ringing && self.cue.has_come() {
            self.is_ringing = true;
            self.ringing.fetch_add(1, Ordering::Relaxed);
        }
        self.is_ringing
    }
}

/// It counts in `ringing` from when its cue comes until it is dropped.
pub(super) struct Alarm(usize);

impl Alarm {
    pub fn set(cue: &Cue, ringing: &Arc<AtomicUsize>) -> Result<Self> {
        let (mut clock, now) = (lock(), Instant::now());
        match clock.thread.filter(|(owner, _)| *owner == process::id()) {
            Some((_, waking)) if cue.next_look(now) < waking || cue.is_overdue() => {
                HAS_CHANGED.notify_one()
            }
            Some(_) => {}
            None => {
                let started =
                    thread::Builder::new().name("mlir-memref alarm".into()).spawn(keep_time);
                started.map_err(|cause| error!(OutOfMemory, "cannot start a timer: {cause}"))?;
                clock.thread = Some((process::id(), now));
            }
        }
        let free = clock.slots.iter().position(Option::is_none).unwrap_or_else(|| {
            clock.slots.push(None);
            clock.slots.len() - 1
        });
        clock.slots[free] =
            Some(Slot { cue: cue.clone(), ringing: ringing.clone(), is_ringing: false });
        Ok(Self(free))
    }

    pub fn rings(&self) -> bool {
        lock().slots[self.0].as_mut().is_some_and(Slot::rings)
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        if let Some(slot) = lock().slots[self.0].take().filter(|slot| slot.is_ringing) {
            slot.ringing.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

fn lock() -> MutexGuard<'static, Clock> {
    CLOCK.lock().unwrap_or_else(PoisonError::into_inner)
}

fn keep_time() {
    let (mut clock, mut last_busy) = (lock(), Instant::now());
    loop {
        let now = Instant::now();
        let mut waking = now + LONGEST_SLEEP;
        for slot in clock.slots.iter_mut().flatten() {
            slot.rings();
            (waking, last_busy) = (waking.min(slot.cue.next_look(now)), now);
        }
        if now - last_busy >= LONGEST_SLEEP {
            clock.thread = None;
            return;
        }
        clock.thread = Some((process::id(), waking));
        let woken = HAS_CHANGED.wait_timeout(clock, waking - now);
        clock = woken.unwrap_or_else(PoisonError::into_inner).0;
    }
}
