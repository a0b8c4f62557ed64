//! Calls a verified function with sizes, indices and numbers that it was not generated for. It may
//! fail, answer anything or run for ever, but not crash or write where it may not.

use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitStatus;

use ndarray::IxDyn;

use super::call::hold;
use crate::oracle::{Array, Number};
use crate::program::{Argument, Function, Kind};
use crate::rng::{Rng, hash};

const CALLS: usize = 12;
/// A loop may now have any length, so the calls are stopped after this much of the CPU's time.
const MICROSECONDS: i64 = 100_000;
const EDGES: [i64; 14] =
    [0, 1, 2, 7, 31, 64, 127, 255, 1 << 15, 1 << 31, 1 << 32, 1 << 40, 1 << 62, i64::MAX];

/// The calls are made in a copy of this process, which keeps what they do to globals to itself.
pub fn survive(
    compiled: &mlir_memref::Function,
    function: &Function,
    seed: u64,
) -> Result<(), String> {
    let mut rng = Rng::new(hash(seed, 4));
    let time = |tv_usec| libc::timeval { tv_sec: 0, tv_usec };
    let mut status = 0;
    // SAFETY: modules work after `fork`, and the copy never returns from here.
    unsafe {
        let copy = libc::fork();
        if copy == 0 {
            let timer = libc::itimerval { it_interval: time(0), it_value: time(MICROSECONDS) };
            libc::setitimer(libc::ITIMER_PROF, &timer, std::ptr::null_mut());
            let calls = || (0..CALLS).for_each(|_| call(compiled, function, &mut rng));
            libc::_exit(catch_unwind(AssertUnwindSafe(calls)).is_err().into());
        }
        assert!(copy > 0 && libc::waitpid(copy, &mut status, 0) == copy);
    }
    match ExitStatus::from_raw(status) {
        status if status.success() || status.signal() == Some(libc::SIGPROF) => Ok(()),
        status => Err(format!("crash on wild inputs: {status}")),
    }
}

fn call(compiled: &mlir_memref::Function, function: &Function, rng: &mut Rng) {
    let mut disturbance = Disturbance {
        resizing: rng.one_of(&[0, 0, 15, 100]),
        salt: rng.percent(50).then(|| rng.bits()),
        wildness: rng.one_of(&[5, 30, 100]),
        rng,
    };
    let parameters = compiled.signature().parameters().iter();
    let arguments =
        Vec::from_iter(function.arguments.iter().zip(parameters).map(|(old, parameter)| {
            disturbance.apply(old, parameter.ty().shape().unwrap_or_default())
        }));
    let mut held = Vec::from_iter(arguments.iter().map(hold));
    drop(compiled.call(Vec::from_iter(held.iter_mut().map(|argument| argument.lend()))));
    for (held, argument) in held.iter_mut().zip(&arguments) {
        if matches!(argument.var.ty.kind, Kind::Tensor | Kind::Sparse(_)) {
            held.check(&argument.data).expect("a tensor argument is never changed");
        }
    }
}

struct Disturbance<'a> {
    rng: &'a mut Rng,
    /// The chance that a dynamic size changes.
    resizing: usize,
    /// With this, equal sizes change alike, so that the call gets past the checks that they agree.
    salt: Option<u64>,
    /// The chance that a number changes.
    wildness: usize,
}

impl Disturbance<'_> {
    fn apply(&mut self, old: &Argument, declared: &[Option<usize>]) -> Argument {
        let is_sparse = matches!(old.var.ty.kind, Kind::Sparse(_));
        let mut shape = old.data.shape().to_vec();
        for (size, _) in shape.iter_mut().zip(declared).filter(|(_, known)| known.is_none()) {
            let mut own =
                Rng::new(hash(*size as u64, self.salt.unwrap_or_else(|| self.rng.bits())));
            if own.percent(self.resizing) {
                // Blocks must divide a sparse tensor.
                *size = own.below(8) & !usize::from(is_sparse);
            }
        }
        let mut numbers = old.data.iter().copied().cycle();
        let data = Array::from_shape_simple_fn(IxDyn(&shape), || match numbers.next() {
            Some(number) if !self.rng.percent(self.wildness) => number,
            _ => {
                let edge = self.rng.one_of(&EDGES);
                Number::real(self.rng.one_of(&[edge, -edge, !edge]))
            }
        });
        Argument { data, ..*old }
    }
}
