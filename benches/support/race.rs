//! Timing for benchmarks that compare things in one run.

use std::time::{Duration, Instant};

const ROUNDS: usize = 5;
const SHORTEST_BATCH: Duration = Duration::from_millis(2);

/// Times `calls` runs of something.
pub type Contender<'a> = Box<dyn FnMut(u32) -> Duration + 'a>;

pub fn contender<'a, T>(mut work: impl FnMut() -> T + 'a) -> Contender<'a> {
    Box::new(move |calls| {
        let start = Instant::now();
        (0..calls).for_each(|_| drop(std::hint::black_box(work())));
        start.elapsed()
    })
}

/// Each contender's best time for one run, in seconds. They take turns, so that a change in the
/// machine's speed affects all alike.
pub fn race<const N: usize>(mut contenders: [Contender<'_>; N]) -> [f64; N] {
    let batches = contenders.each_mut().map(|time| {
        (0..).map(|doublings| 1 << doublings).find(|&calls| time(calls) >= SHORTEST_BATCH).unwrap()
    });
    let (mut best, start) = ([f64::INFINITY; N], Instant::now());
    for _ in (0..).take_while(|&round| round < ROUNDS || start.elapsed() < Duration::from_secs(1)) {
        for ((time, calls), best) in contenders.iter_mut().zip(batches).zip(&mut best) {
            *best = best.min(time(calls).as_secs_f64() / f64::from(calls));
        }
    }
    best
}
