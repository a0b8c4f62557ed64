//! Adds up the time that calls spend in each site.
#![forbid(unsafe_code)]

use std::time::{Duration, Instant};

/// Later visits are only added up.
const MOST_VISITS: usize = 100_000;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Total {
    pub visits: u64,
    /// Less the time of the sites within it.
    pub time: Duration,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Visit {
    pub site: usize,
    pub start: Instant,
    pub end: Instant,
}

#[derive(Debug, Default)]
pub(crate) struct Recording {
    /// By site.
    pub totals: Vec<Total>,
    /// Those of one call, in the order in which they began.
    pub visits: Vec<Visit>,
}

/// Records one call.
pub(super) struct Recorder {
    recording: Recording,
    /// The sites that are running, each with its visit's position. The function's own is first.
    open: Vec<(usize, usize)>,
    last: Instant,
}

impl Recorder {
    pub fn new(sites: usize, function: usize) -> Self {
        let recording =
            Recording { totals: vec![Total::default(); sites], visits: Vec::with_capacity(sites) };
        let mut recorder = Self { recording, open: Vec::new(), last: Instant::now() };
        recorder.enter(function);
        recorder
    }

    pub fn enter(&mut self, site: usize) {
        let (now, Recording { totals, visits }) = (self.charge(), &mut self.recording);
        totals.get_mut(site).into_iter().for_each(|total| total.visits += 1);
        self.open.push((site, visits.len()));
        if visits.len() < MOST_VISITS {
            visits.push(Visit { site, start: now, end: now });
        }
    }

    pub fn leave(&mut self) {
        let now = self.charge();
        let visit = self.open.pop().and_then(|(_, visit)| self.recording.visits.get_mut(visit));
        visit.into_iter().for_each(|visit| visit.end = now);
    }

    /// Gives the innermost site the time since the last event.
    fn charge(&mut self) -> Instant {
        let now = Instant::now();
        let total = self.open.last().and_then(|(site, _)| self.recording.totals.get_mut(*site));
        total.into_iter().for_each(|total| total.time += now - self.last);
        self.last = now;
        now
    }

    pub fn finish(mut self, all: &mut Recording) {
        // A failure returns without leaving.
        while !self.open.is_empty() {
            self.leave();
        }
        all.totals.resize(self.recording.totals.len(), Total::default());
        for (sum, total) in all.totals.iter_mut().zip(self.recording.totals) {
            *sum = Total { visits: sum.visits + total.visits, time: sum.time + total.time };
        }
        all.visits = self.recording.visits;
    }
}
