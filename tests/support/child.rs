//! Runs a test in a process of its own, for one that could crash or hang, or that changes or
//! counts what the whole process shares.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

const IS_CHILD: &str = "MLIR_MEMREF_TEST_IS_CHILD";
/// Only something that hangs takes this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// `body` must be a closure that is written directly in the test, whose name it gives.
pub fn in_child(body: impl FnOnce()) {
    if env::var_os(IS_CHILD).is_some() {
        return body();
    }
    let path = std::any::type_name_of_val(&body).trim_end_matches("::{{closure}}");
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut child = Command::new(env::current_exe().unwrap())
        .args(["--exact", path.split_once("::").unwrap().1, "--nocapture"])
        .env(IS_CHILD, "1")
        .stdin(Stdio::null())
        .stdout(log.as_file().try_clone().unwrap())
        .stderr(log.as_file().try_clone().unwrap())
        .spawn()
        .unwrap();
    let give_up = Instant::now() + 2 * PATIENCE;
    while child.try_wait().unwrap().is_none() {
        if Instant::now() > give_up {
            child.kill().unwrap();
        }
        thread::sleep(Duration::from_millis(10));
    }
    let (status, output) = (child.wait().unwrap(), fs::read_to_string(log.path()).unwrap());
    assert!(status.success() && output.contains(" 1 passed"), "{status}: {output}");
}
