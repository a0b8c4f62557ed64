//! Every subcommand, flag and named value of `memref`.

use std::process::Command;

/// The flags that every subcommand takes, in their long and their short forms.
const SHARED: [&str; 8] = [
    "--function f --threads 1 --library a.so --library b.so --schedule s.mlir --opt-level 0",
    "-f f --threads 1024 -l a.so -l b.so -O 3",
    "--pipeline fast -O1 --no-checks --exact-arithmetic --print-ir",
    "--pipeline plain -O2 --signature ()",
    "--pipeline canonicalize --signature () --convention c-interface",
    "--signature () --convention assembler-direct-out",
    "--signature () --convention assembler-copy-out --capacity 9",
    "--signature () --convention bare-pointers",
];

/// Runs in an empty folder, and gives the exit status and all that is printed.
fn memref(line: &str) -> (Option<i32>, String) {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_memref"));
    let output = command.args(line.split_whitespace()).current_dir(&folder).output().unwrap();
    (output.status.code(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

/// The line is good usage, so the status is 1, for the missing module, and not 2.
#[track_caller]
fn assert_accepted(line: &str) {
    let (status, text) = memref(line);
    assert!(status == Some(1) && text.starts_with("error: "), "{line}: {status:?}: {text}");
}

#[test]
fn every_subcommand_takes_the_shared_flags() {
    for start in ["run m", "bench m", "inspect m", "build m --output m.so"] {
        SHARED.iter().for_each(|flags| assert_accepted(&format!("{start} {flags}")));
        assert_eq!(memref(&format!("{start} --no-such-flag")).0, Some(2));
    }
}

#[test]
fn each_subcommand_takes_its_own_flags() {
    for line in [
        "run m --output out 1 -2.5 a.npy",
        "run m -o out -- -inf",
        "bench m --json 1 -2.5 -- -inf",
        "build m -o m.so",
    ] {
        assert_accepted(line);
    }
    for cpu in ["native", "x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"] {
        assert_accepted(&format!("build m -o m.so --cpu {cpu}"));
    }
}

#[test]
fn the_flags_of_the_second_release_are_taken() {
    for line in [
        "run m random random:2x3 --expect a.npy --expect b.npy --rtol 1e-5 --atol 0",
        "run m --timeout 100 --cache c --debug --stoppable --weights w --print-ir-after all",
        "run m --donate 0 --donate 1:2 --any-strides 0",
        "bench m --reuse --profile --trace t.json",
        "inspect m --plans",
        "build m -o m.a --header m.h --cpu x86-64 --cpu cascadelake",
        "build m -o m.so --target aarch64-apple-darwin --cpu apple-m1",
    ] {
        assert_accepted(line);
    }
}

#[test]
fn help_and_the_version_are_printed() {
    for (line, word) in [
        ("--help", "inspect"),
        ("-h", "inspect"),
        ("help run", "--output"),
        ("bench --help", "--json"),
        ("--version", env!("CARGO_PKG_VERSION")),
        ("-V", env!("CARGO_PKG_VERSION")),
    ] {
        let (status, text) = memref(line);
        assert!(status == Some(0) && text.contains(word), "{line}: {status:?}: {text}");
    }
}
