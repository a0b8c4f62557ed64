//! `memref bench`.

use std::io::Write;
use std::time::{Duration, Instant};

use mlir_memref::signature::{Parameter, Type};
use mlir_memref::{Arena, Arg, Function, Profile, Value, testing};

use crate::options::{Call, Timing};
use crate::supervisor::Progress;
use crate::{Result, allocator, files, inputs, load, os, profile};

const TOTAL: Duration = Duration::from_secs(1);
/// Calls are timed in batches at least this long, so that reading the clock does not count.
const SHORTEST_BATCH: Duration = Duration::from_micros(200);
/// Each batch's profile is kept, so they are fewer.
const SHORTEST_PROFILED_BATCH: Duration = Duration::from_millis(20);
const FEWEST_BATCHES: usize = 3;

pub fn bench(call: &Call, options: &Timing, progress: &Progress) -> Result<()> {
    if let Some(trace) = &options.trace
        && files::is_same_file(trace, &call.module.path)
    {
        return Err(format!("--trace would overwrite the module, {}", trace.display()).into());
    }
    let (start, is_profiled) = (Instant::now(), options.profile || options.trace.is_some());
    let function = load::function(&call.module, is_profiled, progress)?;
    let compile = start.elapsed();
    progress.enter("read inputs");
    let mut values = inputs::read_all(&function, &call.inputs)?;
    progress.enter("call");
    let measure = || measure(&function, &mut values, options.reuse, is_profiled, progress);
    let Figures { min, median, calls, allocated, profile } = os::ending_at_closed_pipe(measure)?;

    if let Some((path, profile)) = options.trace.as_ref().zip(profile.as_ref()) {
        profile::write_trace(profile, path)?;
    }
    let text = if options.json {
        let rows = profile.map(|profile| format!(r#", "profile": {}"#, profile::to_json(&profile)));
        format!(
            r#"{{"compile_s": {:e}, "min_s": {min:e}, "median_s": {median:e}, "calls": {calls}, "allocated_bytes": {allocated}{}}}"#,
            compile.as_secs_f64(),
            rows.unwrap_or_default()
        )
    } else {
        let [min, median] = [min, median].map(Duration::from_secs_f64);
        format!(
            "@{}: min {min:.2?}, median {median:.2?} over {calls} calls, allocating {allocated} bytes each; ready in {compile:.2?}\n{}",
            function.name(),
            profile.map(|profile| format!("\n{profile}")).unwrap_or_default()
        )
    };
    Ok(writeln!(std::io::stdout(), "{}", text.trim_end())?)
}

/// Each is of one call, in seconds or bytes.
struct Figures {
    min: f64,
    median: f64,
    calls: usize,
    allocated: usize,
    /// Of the median batch.
    profile: Option<Profile>,
}

fn measure(
    function: &Function,
    values: &mut [Value],
    reuse: bool,
    is_profiled: bool,
    progress: &Progress,
) -> Result<Figures> {
    let given: Vec<_> = values.iter().map(Value::ty).collect();
    let (mut arguments, mut arena, mut results) = (testing::args(values), Arena::new(), Vec::new());
    if reuse {
        let parameters = function.signature().parameters();
        let first = progress.limited(|| function.call(&mut arguments))?;
        let types: Vec<_> = first.iter().map(Value::ty).collect();
        // An argument cannot receive a result that has grown.
        let give_up = |((argument, parameter), ty): ((_, &Parameter), &Type)| {
            let fits =
                parameter.donated_to().is_none_or(|result| types[result].shape() == ty.shape());
            if parameter.is_donor() && fits { Arg::donate(argument) } else { argument }
        };
        arguments = arguments.into_iter().zip(parameters).zip(&given).map(give_up).collect();
        results = progress.limited(|| function.call(&mut arguments))?;
    }
    let mut outputs = testing::args(&mut results);
    let mut call = |function: &Function| match reuse {
        true => function.call_into(&mut arena, &mut arguments, &mut outputs),
        false => function.call(&mut arguments).map(drop),
    };
    let mut time = |calls: u32| {
        let mut elapsed = Duration::ZERO;
        let mut repeat = |function: &Function| {
            let start = Instant::now();
            (0..calls).try_for_each(|_| call(function)).map(|()| elapsed = start.elapsed())
        };
        let profile = progress.limited(|| match is_profiled {
            true => function.profile(repeat).map(Some),
            false => repeat(function).map(|()| None),
        });
        profile.map(|profile| (elapsed, profile))
    };
    // The first call pays for cold caches, and says nothing of the batch's size.
    time(1)?;
    let mut batch = 1;
    while time(batch)?.0 < if is_profiled { SHORTEST_PROFILED_BATCH } else { SHORTEST_BATCH } {
        batch *= 2;
    }
    let (start, mut batches) = (Instant::now(), Vec::new());
    while batches.len() < FEWEST_BATCHES || start.elapsed() < TOTAL {
        batches.push(time(batch)?);
    }
    batches.sort_by_key(|(elapsed, _)| *elapsed);
    let (outcome, allocated) = progress.limited(|| allocator::count_bytes(|| call(function)));
    outcome?;

    let (count, seconds) = (batches.len(), |all: Duration| all.as_secs_f64() / f64::from(batch));
    let (min, (median, profile)) = (seconds(batches[0].0), batches.swap_remove(count / 2));
    Ok(Figures { min, median: seconds(median), calls: count * batch as usize, allocated, profile })
}
