//! The caller's hold on its workers: starting them, keeping them warm, and ending them at a limit.
#![forbid(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::process::Child;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::{Isolation, server};
use crate::error::{Error, Result, error};
use crate::os::worker::{self, Channel, private_memory};

/// How often the limits are looked at.
const TICK: Duration = Duration::from_millis(10);
/// A process closes its channel a moment before it can be waited for.
const TIME_TO_DIE: Duration = Duration::from_secs(5);
const MOST_IDLE: usize = 8;
/// A worker that holds on to more is not kept.
const MOST_IDLE_BYTES: u64 = 128 << 20;
/// So much of what a dead worker printed goes into the error.
const LAST_WORDS: u64 = 1000;

static IDLE: Mutex<Vec<Worker>> = Mutex::new(Vec::new());

pub(super) struct Worker {
    process: Child,
    channel: Channel,
    /// Its standard output and error.
    log: File,
    origin: Origin,
}

/// The process that started a worker, which a fork is not, and the folder that it was in.
type Origin = (u32, Option<PathBuf>);

impl Worker {
    pub fn take(memory_limit: u64) -> Result<Self> {
        let origin = (std::process::id(), std::env::current_dir().ok());
        let next = || IDLE.lock().unwrap_or_else(PoisonError::into_inner).pop();
        while let Some(mut idle) = next() {
            // What an earlier compile left should not count against this one.
            let has_room =
                private_memory(&idle.process).is_some_and(|used| used < memory_limit / 2);
            if idle.origin == origin && has_room && matches!(idle.process.try_wait(), Ok(None)) {
                return Ok(idle);
            }
        }
        let start = || {
            let log = tempfile::tempfile()?;
            let (process, channel) = worker::start(&server::ENTRY, &log, TICK)?;
            Ok(Self { process, channel, log, origin })
        };
        start().map_err(|cause: io::Error| error!(Io, "cannot start an isolated compiler: {cause}"))
    }

    pub fn put_back(self) {
        let is_small = private_memory(&self.process).is_some_and(|used| used <= MOST_IDLE_BYTES);
        let is_silent = self.log.metadata().is_ok_and(|log| log.len() == 0);
        let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        if is_small && is_silent && idle.len() < MOST_IDLE {
            idle.push(self);
        }
    }

    pub fn supervised<'a>(&'a mut self, limits: &'a Isolation) -> Supervised<'a> {
        let now = Instant::now();
        Supervised { worker: self, limits, started: now, weighed: now, breach: None }
    }

    fn last_words(&mut self) -> io::Result<String> {
        let (length, mut bytes) = (self.log.metadata()?.len(), Vec::new());
        self.log.seek(SeekFrom::Start(length.saturating_sub(LAST_WORDS)))?;
        (&self.log).take(LAST_WORDS).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).trim().into())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if self.origin.0 == std::process::id() {
            let _ = self.process.kill().and_then(|()| self.process.wait());
        }
    }
}

/// A worker's channel, which fails once the worker is past a limit.
pub(super) struct Supervised<'a> {
    worker: &'a mut Worker,
    limits: &'a Isolation,
    started: Instant,
    weighed: Instant,
    breach: Option<Breach>,
}

enum Breach {
    Time,
    Memory,
}

impl Supervised<'_> {
    fn persist(
        &mut self,
        mut step: impl FnMut(&mut Channel) -> io::Result<usize>,
    ) -> io::Result<usize> {
        while self.breach.is_none() {
            if self.started.elapsed() > self.limits.timeout {
                self.breach = Some(Breach::Time);
            } else if self.weighed.elapsed() >= TICK {
                self.weighed = Instant::now();
                let used = private_memory(&self.worker.process).unwrap_or(0);
                self.breach = (used > self.limits.memory_limit).then_some(Breach::Memory);
            } else {
                match step(&mut self.worker.channel) {
                    Err(cause) if cause.kind() == io::ErrorKind::WouldBlock => {}
                    outcome => return outcome,
                }
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }

    /// Why the channel failed.
    pub fn verdict(self, doing: &str) -> Error {
        let Isolation { timeout, memory_limit, .. } = self.limits;
        match self.breach {
            Some(Breach::Time) => {
                error!(TimedOut, "the compiler ran past its time limit of {timeout:?} {doing}")
            }
            Some(Breach::Memory) => error!(
                OutOfMemory,
                "the compiler ran past its memory limit of {memory_limit} bytes {doing}"
            ),
            None => {
                let (process, give_up) = (&mut self.worker.process, Instant::now() + TIME_TO_DIE);
                while matches!(process.try_wait(), Ok(None)) && Instant::now() < give_up {
                    std::thread::sleep(TICK);
                }
                let status = process.try_wait().ok().flatten();
                let how = status.map_or("it gave no answer".into(), |status| status.to_string());
                let words = self.worker.last_words().unwrap_or_default();
                let gap = if words.is_empty() { "" } else { "\n" };
                error!(Crashed, "the compiler crashed {doing}: {how}{gap}{words}")
            }
        }
    }
}

impl Read for Supervised<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.persist(|channel| channel.read(bytes))
    }
}

impl Write for Supervised<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.persist(|channel| channel.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
