//! Where the time of some calls went.
#![forbid(unsafe_code)]

use std::cmp::Reverse;
use std::fmt;
use std::time::Duration;

use mlir_memref_format::manifest::Site;

use crate::error::Location;
use crate::runtime::{Recording, Visit};

const BAR_WIDTH: usize = 20;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

/// Time by operation, from [`Function::profile`](crate::Function::profile).
///
/// `Display` gives a table of the mean call, longest first.
#[derive(Clone, Debug)]
pub struct Profile {
    calls: u64,
    rows: Vec<ProfileRow>,
    /// Each has a row's position, its start and its length.
    timeline: Vec<(usize, Duration, Duration)>,
}

/// One operation's part of a [`Profile`], with whatever was fused into it. The row of a function has
/// all that no other row does, such as checks, allocation and scalar code.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProfileRow {
    /// Its place in the source.
    pub location: Option<Location>,
    /// Its name, such as `linalg.matmul`.
    pub operation: String,
    /// What computes it, such as `product` or `loops`. This is for people, and may be reworded.
    pub kernel: String,
    /// How often it ran, in all the calls.
    pub calls: u64,
    /// How long the calling thread spent in it, and not in another row, in all the calls.
    pub time: Duration,
}

impl Profile {
    pub(super) fn new(sites: &[Site], Recording { totals, visits }: &Recording) -> Self {
        let mut order: Vec<_> = (0..totals.len()).filter(|&site| totals[site].visits > 0).collect();
        order.sort_by_key(|&site| Reverse(totals[site].time));
        let mut row_of = vec![None; sites.len()];
        order.iter().enumerate().for_each(|(row, &site)| row_of[site] = Some(row));
        let row = |site: usize| {
            let (Site { location, operation, kernel }, total) = (sites[site].clone(), totals[site]);
            ProfileRow { location, operation, kernel, calls: total.visits, time: total.time }
        };
        let span = |&Visit { site, start, end }: &Visit| {
            Some(((*row_of.get(site)?)?, start - visits[0].start, end - start))
        };
        Self {
            calls: visits.first().map_or(0, |function| totals[function.site].visits),
            rows: order.into_iter().map(row).collect(),
            timeline: visits.iter().filter_map(span).collect(),
        }
    }

    /// How many calls were timed.
    pub fn calls(&self) -> u64 {
        self.calls
    }

    /// The operations that ran, longest first. Their times add up to those of the calls.
    pub fn rows(&self) -> &[ProfileRow] {
        &self.rows
    }

    /// The first 100,000 steps of the last call: each one's row, its start and its length. A step may
    /// hold others, and the first is the whole call.
    pub fn timeline(&self) -> impl ExactSizeIterator<Item = (&ProfileRow, Duration, Duration)> {
        self.timeline.iter().map(|&(row, start, length)| (&self.rows[row], start, length))
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |header: &str, text: fn(&ProfileRow) -> &String| {
            self.rows.iter().map(|row| text(row).len()).fold(header.len(), usize::max)
        };
        let (names, kernels) =
            (width("operation", |row| &row.operation), width("kernel", |row| &row.kernel));
        let mut line = |[time, share, bar, calls, operation, kernel, place]: [&str; 7]| {
            writeln!(
                f,
                "{time:>9} {share:>6} {bar:BAR_WIDTH$} {calls:>6}  {operation:names$}  {kernel:kernels$}  {place}"
            )
        };
        line(["time", "share", "", "calls", "operation", "kernel", "location"])?;
        let total: Duration = self.rows.iter().map(|row| row.time).sum();
        for row in &self.rows {
            let part_of = |whole: Duration| row.time.div_duration_f64(whole);
            let eighths = (part_of(self.rows[0].time) * (8 * BAR_WIDTH) as f64).round() as usize;
            let place = row.location.as_ref().map_or("unknown".into(), Location::to_string);
            line([
                &format!("{:.2?}", row.time.div_f64(self.calls as f64)),
                &format!("{:.1}%", 100.0 * part_of(total)),
                &("█".repeat(eighths / 8) + EIGHTHS[eighths % 8]),
                &row.calls.div_ceil(self.calls).to_string(),
                &row.operation,
                &row.kernel,
                &place.replace(char::is_control, " "),
            ])?;
        }
        Ok(())
    }
}
