//! The pool of threads that all modules share.

use std::sync::atomic::{AtomicUsize, Ordering};

use mlir_memref::{Function, LoadOptions, Module, args};

use crate::child::{PATIENCE, in_child};
use crate::common::*;

/// A function that waits for a number of threads to join its loop, and returns how many did.
fn meeting(threads: usize) -> Function {
    let folder = tempfile::tempdir().unwrap();
    let path = link(folder.path(), "workers.c", include_str!("../fixtures/workers.c"), &[]);
    // SAFETY: the fixture keeps the contract.
    let module = unsafe { Module::open_with(path, &LoadOptions::new().threads(threads)) };
    module.unwrap().function("f").unwrap()
}

fn meet(f: &Function, threads: usize) -> usize {
    scalar(f.call(args![threads]))
}

#[test]
fn modules_share_the_workers_and_each_uses_its_own_number() {
    in_child(|| {
        let running = || std::fs::read_dir("/proc/self/task").unwrap().count();
        let before = running();
        let modules = [2, 5, 1, 3, 5].map(|threads| (meeting(threads), threads));
        for (f, threads) in modules.iter().cycle().take(20) {
            assert_eq!(meet(f, *threads), *threads);
        }
        assert_eq!(running(), before + 4);
    });
}

#[test]
fn a_call_that_waits_for_its_workers_runs_none_of_the_callers_other_jobs() {
    let (f, failures) = (meeting(2), AtomicUsize::new(0));
    rayon_core::ThreadPoolBuilder::new().num_threads(2).build().unwrap().scope(|scope| {
        for _ in 0..100 {
            scope.spawn(|_| {
                failures.fetch_add(f.call(args![1usize]).is_err().into(), Ordering::Relaxed);
            });
        }
    });
    assert_eq!(failures.into_inner(), 0);
}

#[test]
fn a_forked_process_gets_workers_of_its_own() {
    in_child(|| {
        let (f, mut status) = (meeting(3), -1);
        assert_eq!(meet(&f, 3), 3);
        // SAFETY: no other thread holds a lock that the new process needs, and it never returns.
        unsafe {
            let process = libc::fork();
            if process == 0 {
                libc::alarm(PATIENCE.as_secs() as u32);
                let threads = f.typed::<usize, usize>().and_then(|f| f.call(3));
                drop(f);
                libc::_exit(threads.unwrap_or(0) as i32);
            }
            assert_eq!(libc::waitpid(process, &mut status, 0), process);
        }
        assert_eq!((libc::WIFEXITED(status), libc::WEXITSTATUS(status)), (true, 3));
        assert_eq!(meet(&f, 3), 3);
    });
}
