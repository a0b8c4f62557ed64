//! Sets a call's signal at its deadline. One thread serves all calls, and ends once there are none.
#![forbid(unsafe_code)]

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{process, thread};

use crate::error::{Result, error};

const LONGEST_SLEEP: Duration = Duration::from_secs(1);
/// Code polls only one byte, so a caller's own flag is copied to it this often.
const RELAY: Duration = Duration::from_millis(5);

static CLOCK: Mutex<Clock> = Mutex::new(Clock { slots: Vec::new(), thread: None });
static HAS_CHANGED: Condvar = Condvar::new();

struct Clock {
    /// They are reused, so that a warm call allocates nothing.
    slots: Vec<Slot>,
    /// The process that the thread is in, which a fork is not, and when it next wakes.
    thread: Option<(u32, Instant)>,
}

struct Slot {
    signal: &'static AtomicBool,
    /// Absent while the slot is free.
    wish: Option<Wish>,
}

struct Wish {
    /// Absent if it is too far off to be told.
    deadline: Option<Instant>,
    flag: Option<Arc<AtomicBool>>,
}

impl Wish {
    fn next_look(&self, now: Instant) -> Instant {
        let latest = now + if self.flag.is_some() { RELAY } else { LONGEST_SLEEP };
        self.deadline.map_or(latest, |deadline| deadline.min(latest))
    }
}

pub(super) struct Alarm {
    slot: usize,
    signal: &'static AtomicBool,
    deadline: Option<Instant>,
}

impl Alarm {
    pub fn set(timeout: Duration, flag: Option<Arc<AtomicBool>>) -> Result<Self> {
        let (now, mut clock) = (Instant::now(), lock());
        let wish = Wish { deadline: now.checked_add(timeout), flag };
        match clock.thread.filter(|(owner, _)| *owner == process::id()) {
            Some((_, waking)) if wish.next_look(now) < waking => HAS_CHANGED.notify_one(),
            Some(_) => {}
            None => {
                let started =
                    thread::Builder::new().name("mlir-memref alarm".into()).spawn(keep_time);
                started.map_err(|cause| error!(OutOfMemory, "cannot start a timer: {cause}"))?;
                clock.thread = Some((process::id(), now));
            }
        }
        let slot = clock.slots.iter().position(|slot| slot.wish.is_none()).unwrap_or_else(|| {
            clock.slots.push(Slot { signal: Box::leak(Box::default()), wish: None });
            clock.slots.len() - 1
        });
        let alarm = Self { slot, signal: clock.slots[slot].signal, deadline: wish.deadline };
        alarm.signal.store(false, Ordering::Relaxed);
        clock.slots[slot].wish = Some(wish);
        Ok(alarm)
    }

    pub fn signal(&self) -> *const AtomicBool {
        self.signal
    }

    pub fn is_overdue(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        lock().slots[self.slot].wish = None;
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
        for Slot { signal, wish } in &clock.slots {
            let Some(wish) = wish else { continue };
            last_busy = now;
            if wish.deadline.is_some_and(|deadline| deadline <= now)
                || wish.flag.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))
            {
                signal.store(true, Ordering::Relaxed);
            } else {
                waking = waking.min(wish.next_look(now));
            }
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
