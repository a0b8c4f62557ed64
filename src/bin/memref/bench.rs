//! `memref bench`.

use std::io::Write;
use std::time::{Duration, Instant};

use mlir_memref::signature::{Parameter, Type};
use mlir_memref::{Arena, Arg, Value};

use crate::options::Call;
use crate::supervisor::Progress;
use crate::{Result, allocator, inputs, load};

const TOTAL: Duration = Duration::from_secs(1);
/// Calls are timed in batches at least this long, so that reading the clock does not count.
const SHORTEST_BATCH: Duration = Duration::from_micros(200);
const FEWEST_BATCHES: usize = 3;

pub fn bench(call: &Call, json: bool, reuse: bool, progress: &Progress) -> Result<()> {
    let start = Instant::now();
    let function = load::function(&call.module, progress)?;
    let compile = start.elapsed();
    progress.enter("read inputs");
    let mut values = inputs::read_all(&function, &call.inputs)?;
    let given: Vec<_> = values.iter().map(Value::ty).collect();
    let mut arguments = inputs::as_arguments(&mut values);

    progress.enter("call");
    let (mut arena, mut results) = (Arena::new(), Vec::new());
    if reuse {
        let parameters = function.signature().parameters();
        let types: Vec<_> = function.call(&mut arguments)?.iter().map(Value::ty).collect();
        // An argument cannot receive a result that has grown.
        let give_up = |((argument, parameter), ty): ((_, &Parameter), &Type)| {
            let fits =
                parameter.donated_to().is_none_or(|result| types[result].shape() == ty.shape());
            if parameter.is_donor() && fits { Arg::donate(argument) } else { argument }
        };
        arguments = arguments.into_iter().zip(parameters).zip(&given).map(give_up).collect();
        results = function.call(&mut arguments)?;
    }
    let mut outputs = inputs::as_arguments(&mut results);
    let mut call = || match reuse {
        true => function.call_into(&mut arena, &mut arguments, &mut outputs),
        false => function.call(&mut arguments).map(drop),
    };
    let mut time = |calls: u32| {
        let start = Instant::now();
        (0..calls).try_for_each(|_| call()).map(|()| start.elapsed())
    };
    // The first call pays for cold caches, and says nothing of the batch's size.
    time(1)?;
    let mut batch = 1;
    while time(batch)? < SHORTEST_BATCH {
        batch *= 2;
    }
    let (start, mut seconds) = (Instant::now(), Vec::new());
    while seconds.len() < FEWEST_BATCHES || start.elapsed() < TOTAL {
        seconds.push(time(batch)?.as_secs_f64() / f64::from(batch));
    }
    seconds.sort_by(f64::total_cmp);
    let (outcome, allocated) = allocator::count_bytes(call);
    outcome?;

    let (min, median, calls) =
        (seconds[0], seconds[seconds.len() / 2], seconds.len() * batch as usize);
    let line = if json {
        format!(
            r#"{{"compile_s": {:e}, "min_s": {min:e}, "median_s": {median:e}, "calls": {calls}, "allocated_bytes": {allocated}}}"#,
            compile.as_secs_f64()
        )
    } else {
        let [min, median] = [min, median].map(Duration::from_secs_f64);
        format!(
            "@{}: min {min:.2?}, median {median:.2?} over {calls} calls, allocating {allocated} bytes each; ready in {compile:.2?}",
            function.name()
        )
    };
    Ok(writeln!(std::io::stdout(), "{line}")?)
}
