//! A profile as JSON.

use std::path::Path;

use miniserde::{Serialize, json};
use mlir_memref::{Location, Profile, ProfileRow};

use crate::Result;

/// Of one call.
#[derive(Serialize)]
struct Row<'a> {
    location: String,
    operation: &'a str,
    kernel: &'a str,
    calls: u64,
    seconds: f64,
}

/// Chrome's trace format, which Perfetto opens.
#[derive(Serialize)]
struct Trace<'a> {
    #[serde(rename = "traceEvents")]
    events: Vec<Event<'a>>,
}

#[derive(Serialize)]
struct Event<'a> {
    name: &'a str,
    #[serde(rename = "cat")]
    kernel: &'a str,
    #[serde(rename = "ph")]
    phase: &'a str,
    #[serde(rename = "ts")]
    start_us: f64,
    #[serde(rename = "dur")]
    length_us: f64,
    pid: u32,
    tid: u32,
    args: Details,
}

#[derive(Serialize)]
struct Details {
    location: String,
}

fn location(row: &ProfileRow) -> String {
    row.location.as_ref().map_or("unknown".into(), Location::to_string)
}

pub fn to_json(profile: &Profile) -> String {
    let rows = profile.rows().iter().map(|row| Row {
        location: location(row),
        operation: &row.operation,
        kernel: &row.kernel,
        calls: row.calls.div_ceil(profile.calls()),
        seconds: row.time.as_secs_f64() / profile.calls() as f64,
    });
    json::to_string(&rows.collect::<Vec<_>>())
}

pub fn write_trace(profile: &Profile, path: &Path) -> Result<()> {
    let events = profile.timeline().map(|(row, start, length)| Event {
        name: &row.operation,
        kernel: &row.kernel,
        phase: "X",
        start_us: start.as_nanos() as f64 / 1e3,
        length_us: length.as_nanos() as f64 / 1e3,
        pid: 1,
        tid: 1,
        args: Details { location: location(row) },
    });
    std::fs::write(path, json::to_string(&Trace { events: events.collect() }))
        .map_err(|cause| format!("cannot write {}: {cause}", path.display()).into())
}
