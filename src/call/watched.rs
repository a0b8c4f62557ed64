//! Copies of a function whose calls can be stopped, heard or profiled.
#![forbid(unsafe_code)]

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use super::{Callable, Function, Profile};
use crate::error::{Result, error};
use crate::runtime::{Recording, Watch};

impl Function {
    /// The same function, each of whose calls fails with [`TimedOut`](crate::ErrorKind::TimedOut)
    /// once it has run for this long.
    ///
    /// The call stops on all its threads, frees its memory, and leaves the module usable. Its `&mut`
    /// arguments and the module's globals hold whatever had been written so far. A host function or
    /// native code that it is in runs to its end first.
    ///
    /// # Errors
    ///
    /// Fails unless the code was compiled with `Compiler::stoppable`.
    pub fn with_timeout(&self, timeout: Duration) -> Result<Self> {
        self.require_polls()?;
        Ok(self.watched(|watch| watch.timeout = Some(timeout)))
    }

    /// The same function, whose calls fail with [`Stopped`](crate::ErrorKind::Stopped) while `flag`
    /// is set, by any thread or by a signal handler. Those that are running end as for
    /// [`with_timeout`](Self::with_timeout).
    ///
    /// # Errors
    ///
    /// Fails unless the code was compiled with `Compiler::stoppable`.
    pub fn with_stop_flag(&self, flag: Arc<AtomicBool>) -> Result<Self> {
        self.require_polls()?;
        Ok(self.watched(|watch| watch.stop_flag = Some(flag)))
    }

    /// The same function, with the text of `vector.print`, `sparse_tensor.print` and `printMemref*`
    /// going to `printer`, piece by piece. Otherwise it goes where `print!` does, which in a test is
    /// to the harness. If `printer` panics, the call fails.
    #[must_use]
    pub fn with_printer(&self, printer: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.watched(|watch| watch.printer = Some(Arc::new(printer)))
    }

    /// Gives `work` a copy of this function, and times each operation in the calls of that copy.
    ///
    /// # Errors
    ///
    /// Fails if `work` does or never calls the copy, or unless the code was compiled with `Compiler::profile`.
    pub fn profile<T>(&self, work: impl FnOnce(&Self) -> Result<T>) -> Result<Profile> {
        let sites = &self.module.instance.sites;
        let own = self.module.functions.iter().position(|(name, _)| name == self.name());
        let own = own.filter(|&own| own < sites.len()).ok_or_else(|| {
            self.blame(error!(Load, "it was not compiled for profiling: see `Compiler::profile`"))
        })?;
        let recording = Arc::<Mutex<Recording>>::default();
        work(&self.watched(|watch| watch.recording = Some((recording.clone(), own))))?;
        let profile =
            Profile::new(sites, &recording.lock().unwrap_or_else(PoisonError::into_inner));
        if profile.calls() == 0 {
            let advice = "nothing was profiled: call the copy that the closure is given";
            return Err(self.blame(error!(Mismatch, "{advice}")));
        }
        Ok(profile)
    }

    fn require_polls(&self) -> Result<()> {
        let refusal =
            || error!(Load, "it was not compiled to be stopped: see `Compiler::stoppable`");
        self.module.instance.ringing.as_ref().map(drop).ok_or_else(|| self.blame(refusal()))
    }

    /// The copy has no shortcut, so that the shortcut need not look for a watch.
    fn watched(&self, change: impl FnOnce(&mut Watch)) -> Self {
        let mut callable = Callable { direct: None, ..Callable::clone(&self.callable) };
        change(callable.watch.get_or_insert_default());
        Self { module: self.module.clone(), callable: Arc::new(callable) }
    }
}
