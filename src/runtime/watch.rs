//! What a caller has asked of a call beyond its results: to stop it, to time it, or to hear it.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::Instance;
use super::alarm::{Alarm, Cue};
use super::recorder::{Recorder, Recording};
use super::table::contain;
use crate::error::{Error, Result, error};

pub(crate) type Printer = dyn Fn(&str) + Send + Sync;

#[derive(Clone, Default)]
pub(crate) struct Watch {
    pub timeout: Option<Duration>,
    pub stop_flag: Option<Arc<AtomicBool>>,
    pub printer: Option<Arc<Printer>>,
    /// With the function's own site.
    pub recording: Option<(Arc<Mutex<Recording>>, usize)>,
}

/// One call under a watch. All of the call's threads see it.
pub(super) struct Watched<'a> {
    watch: &'a Watch,
    instance: &'a Instance,
    cue: Cue,
    alarm: Option<Alarm>,
    recorder: Option<Mutex<Recorder>>,
    printer_failure: OnceLock<Error>,
}

thread_local! {
    /// The call, and whether this is the thread that made it.
    static CURRENT: Cell<(*const Watched<'static>, bool)> = const { Cell::new((ptr::null(), false)) };
}

impl Watch {
    /// `call` calls a function of `instance`.
    pub fn over<R>(&self, instance: &Instance, call: impl FnOnce() -> Result<R>) -> Result<R> {
        let deadline = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let cue = Cue { deadline, flag: self.stop_flag.clone() };
        let ringing =
            instance.ringing.as_ref().filter(|_| deadline.is_some() || cue.flag.is_some());
        let recorder =
            |(_, own): &(_, usize)| Mutex::new(Recorder::new(instance.sites.len(), *own));
        let watched = Watched {
            watch: self,
            instance,
            alarm: ringing.map(|ringing| Alarm::set(&cue, ringing)).transpose()?,
            cue,
            recorder: self.recording.as_ref().map(recorder),
            printer_failure: OnceLock::new(),
        };
        if watched.cue.has_come() {
            return Err(watched.reason());
        }
        let outcome = watched.on_this_thread(true, call);
        if let Some(((recording, _), recorder)) = self.recording.as_ref().zip(watched.recorder) {
            let recorder = recorder.into_inner().unwrap_or_else(PoisonError::into_inner);
            recorder.finish(&mut recording.lock().unwrap_or_else(PoisonError::into_inner));
        }
        watched.printer_failure.into_inner().map_or(outcome, Err)
    }
}

impl Watched<'_> {
    pub fn with_current<R>(action: impl FnOnce(Option<&Watched<'_>>) -> R) -> R {
        // SAFETY: `on_this_thread` borrows the call for as long as it is current.
        action(unsafe { CURRENT.get().0.as_ref() })
    }

    pub fn on_this_thread<R>(&self, is_caller: bool, work: impl FnOnce() -> R) -> R {
        struct Restore((*const Watched<'static>, bool));
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let _outer = Restore(CURRENT.replace((ptr::from_ref(self).cast(), is_caller)));
        work()
    }

    /// Why the call is ending early.
    pub fn reason(&self) -> Error {
        match self.watch.timeout.filter(|_| self.cue.is_overdue()) {
            Some(timeout) => error!(TimedOut, "the call ran past its time limit of {timeout:?}"),
            None => error!(Stopped, "the call was stopped"),
        }
    }

    /// Returns whether there is a printer to take the text.
    pub fn print(&self, text: &str) -> bool {
        let Some(printer) = &self.watch.printer else { return false };
        if self.printer_failure.get().is_none()
            && let Err(error) = contain(|| printer(text))
        {
            self.printer_failure.get_or_init(|| error.context("the printer"));
        }
        true
    }
}

/// The code asks only while an alarm is ringing, which may be another call's.
pub(super) extern "C" fn should_stop(instance: &Instance) -> i32 {
    Watched::with_current(|watched| {
        let own = watched.filter(|own| ptr::eq(own.instance, instance));
        own.and_then(|own| own.alarm.as_ref()).is_some_and(Alarm::rings).into()
    })
}

pub(super) extern "C" fn enter(instance: &Instance, site: usize) {
    record(instance, |recorder| recorder.enter(site));
}

pub(super) extern "C" fn leave(instance: &Instance) {
    record(instance, Recorder::leave);
}

/// Only the caller's thread keeps time. A host function may have called another module.
fn record(instance: &Instance, event: impl FnOnce(&mut Recorder)) {
    Watched::with_current(|watched| {
        let own = watched.filter(|own| CURRENT.get().1 && ptr::eq(own.instance, instance));
        if let Some(recorder) = own.and_then(|own| own.recorder.as_ref()) {
            event(&mut recorder.lock().unwrap_or_else(PoisonError::into_inner));
        }
    })
}
