//! Compiled code on disk.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use mlir_memref::{Compiler, ErrorKind, OptLevel, Pipeline, args};

use crate::support::*;

fn source(number: i32) -> String {
    format!("func.func @f() -> i32 {{ %n = arith.constant {number} : i32 return %n : i32 }}")
}

/// Also checks the answer.
#[track_caller]
fn is_hit(compiler: &Compiler, number: i32) -> bool {
    let has_run = Arc::new(AtomicBool::new(false));
    let note = has_run.clone();
    let compiler = compiler.clone().on_stage(move |_| note.store(true, Ordering::Relaxed));
    assert_eq!(scalar::<i32>(function_with(&compiler, &source(number)).call(args![])), number);
    !has_run.load(Ordering::Relaxed)
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn whatever_changes_the_code_has_its_own_entry() {
    let folder = tempfile::tempdir().unwrap();
    let base = || Compiler::new().cache(folder.path().join("made/here"));
    let compilers = [
        base(),
        base().pipeline(Pipeline::Plain),
        base().pipeline(Pipeline::Custom(TO_LLVM.into())),
        base().opt_level(OptLevel::O1),
        base().checks(false),
        base().exact_arithmetic(true),
        base().threads(2),
        base().stoppable(true),
        base().profile(true),
        base().c_interface("own"),
        base().cpu(if cfg!(target_arch = "x86_64") { "x86-64" } else { "generic" }),
    ];
    assert!(compilers.iter().all(|compiler| !is_hit(compiler, 1)));
    assert!(compilers.iter().all(|compiler| is_hit(compiler, 1)));
    assert!(!is_hit(&base(), 2));
    assert!(!is_hit(&base().on_ir(|_, _| {}), 2));

    // Errors have the source's name in them.
    let failing = r#"func.func @f(%ok: i1) { cf.assert %ok, "no" return }"#;
    for name in ["a.mlir", "b.mlir", "a.mlir"] {
        let module = base().compile_named(failing, name).unwrap().load_verified().unwrap();
        assert_fails(
            module.function("f").unwrap().call(args![false]),
            ErrorKind::CheckFailed,
            &[name],
        );
    }
    for _ in 0..2 {
        let unchecked = base().checks(false).compile(source(1)).unwrap();
        assert_fails(unchecked.load_verified(), ErrorKind::Unverified, &[]);
    }
}

#[test]
fn a_damaged_entry_is_compiled_again() {
    let folder = tempfile::tempdir().unwrap();
    let compiler = Compiler::new().cache(folder.path());
    is_hit(&compiler, 2);
    let other = fs::read(&files(folder.path())[0]).unwrap();
    fs::remove_file(&files(folder.path())[0]).unwrap();
    is_hit(&compiler, 1);
    let path = &files(folder.path())[0];
    let whole = fs::read(path).unwrap();
    let flipped = |place: usize| [&whole[..place], &[!whole[place]], &whole[place + 1..]].concat();
    let last = whole.len() - 1;
    let cut = [0, 20, last].map(|length| whole[..length].to_vec());
    for damaged in [0, 4, 7, 30, last / 2, last].map(flipped).into_iter().chain(cut).chain([other])
    {
        fs::write(path, damaged).unwrap();
        assert!(!is_hit(&compiler, 1) && is_hit(&compiler, 1));
    }
}

#[test]
fn what_was_used_last_is_kept_and_only_our_files_are_removed() {
    let folder = tempfile::tempdir().unwrap();
    is_hit(&Compiler::new().cache(folder.path()), 1);
    let size = fs::metadata(&files(folder.path())[0]).unwrap().len();
    let [abandoned, foreign] = ["killed.memref-draft", "notes.txt"].map(|name| {
        let path = folder.path().join(name);
        File::create(&path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        path
    });
    let compiler = Compiler::new().cache_limit(size * 5 / 2).cache(folder.path());
    let hits = [2, 1, 3, 1, 3, 2].map(|number| is_hit(&compiler, number));
    assert_eq!(hits, [false, true, false, true, true, false]);
    assert!(files(folder.path()).len() == 3 && foreign.exists() && !abandoned.exists());

    let tiny = compiler.cache_limit(10);
    assert!(!is_hit(&tiny, 4) && !is_hit(&tiny, 4));
    assert_fails(tiny.cache(&foreign).compile(source(1)), ErrorKind::Io, &["notes.txt"]);
}

#[test]
fn a_folder_with_no_name_is_refused() {
    let error = Compiler::new().cache("").compile(source(1)).unwrap_err();
    assert!(error.to_string().contains("folder has no name"), "{error}");
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_nothing_and_fails_no_compile() {
    crate::child::in_child(|| {
        let folder = tempfile::tempdir().unwrap();
        // A limit on files' sizes fails a write half way, as a full disk does.
        // SAFETY: no handler is installed, and the limit is a valid one.
        unsafe {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 1000, rlim_max: 1000 });
        }
        assert!(!is_hit(&Compiler::new().cache(folder.path()), 1));
        assert!(files(folder.path()).is_empty());
    });
}

#[cfg(feature = "cli")]
#[test]
fn processes_share_a_folder() {
    use std::process::{Command, Stdio};
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("m.mlir"), source(7)).unwrap();
    let start = |_| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_memref"));
        command.args(["run", "m.mlir", "--cache", "kept"]).current_dir(&folder);
        command.stdout(Stdio::piped()).spawn().unwrap()
    };
    for _ in 0..2 {
        for process in [(); 4].map(start) {
            assert_eq!(process.wait_with_output().unwrap().stdout, b"result0: i32 = 7\n");
        }
        assert_eq!(files(&folder.path().join("kept")).len(), 1);
    }
}
