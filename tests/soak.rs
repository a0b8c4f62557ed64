//! Shows that memory and threads stay flat over a long run. `make soak` runs it.

use mlir_memref::{Compiler, Function, Result, args};

const SOURCE: &str = "
    func.func @pick(%t: tensor<?xf32>, %i: index) -> tensor<?xf32> {
      %square = arith.mulf %t, %t : tensor<?xf32>
      %x = tensor.extract %square[%i] : tensor<?xf32>
      %r = tensor.insert %x into %t[%i] : tensor<?xf32>
      return %r : tensor<?xf32>
    }";

/// Resident memory may wander by this much, as the allocator's arenas do.
const SLACK_KIB: usize = 4096;

fn status(field: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status
        .lines()
        .find_map(|line| line.strip_prefix(field)?.split_whitespace().next()?.parse().ok())
        .unwrap()
}

fn load(threads: usize) -> Result<Function> {
    // SAFETY: the module's one index is checked.
    unsafe { Compiler::new().threads(threads).compile(SOURCE)?.load() }?.function("pick")
}

/// Compares the process after the first tenth of the rounds with the process after them all.
fn soak(name: &str, rounds: usize, mut round: impl FnMut(usize)) {
    let mut run = |rounds: std::ops::Range<usize>| {
        rounds.for_each(&mut round);
        // The compiler's threads exit in their own time.
        std::thread::sleep(std::time::Duration::from_millis(200));
        (status("VmRSS:"), status("Threads:"))
    };
    let (before, after) = (run(0..rounds / 10), run(rounds / 10..rounds));
    println!(
        "{rounds} {name}: {} KiB and {} threads, then {} KiB and {} threads",
        before.0, before.1, after.0, after.1
    );
    assert!(after.0 <= before.0 + SLACK_KIB && after.1 == before.1);
}

fn main() -> Result<()> {
    let (pick, data) = (load(1)?, [2.0f32; 256]);
    soak("calls", 1_000_000, |round| {
        let is_bad = round % 10 == 0;
        assert_eq!(pick.call(args![&data, if is_bad { 256usize } else { 3 }]).is_err(), is_bad);
    });
    soak("compiles", 2000, |round| {
        assert_eq!(load(1 + round % 2).unwrap().call(args![&data, 0usize]).unwrap().len(), 1)
    });
    Ok(())
}
