//! Lets C call the code with no Rust: a wrapper for each function, a stand-in for the runtime, and
//! the header that declares them. docs/other-languages.md describes the interface.
//!
//! All of it is made from the manifest, as LLVM IR, and only for a request that asks for it.

mod header;
mod loader;
mod names;
mod wrappers;

use std::fmt::Write;

use mlir_memref_format::manifest::Manifest;
use mlir_memref_format::target::{System, Target};
use mlir_memref_ir::DYNAMIC;

use names::Names;

const STAND_IN: [&str; 3] =
    [include_str!("calls.ll"), include_str!("heap.ll"), include_str!("arrays.ll")];
/// From 0 on. The stand-in spells each as `$NAME`.
const STATUSES: [&str; 5] = ["ok", "check_failed", "out_of_memory", "bad_argument", "cannot_run"];
const MESSAGE_BYTES: usize = 512;

pub(super) struct Interface {
    pub header: String,
    /// It names each level's table and entries, and defines what the header declares.
    pub code: String,
}

/// `levels` has the manifest of each CPU level, the lowest first.
pub(super) fn generate(
    prefix: &str,
    levels: &[&Manifest],
    target: &Target,
    namespace: Option<&str>,
) -> Interface {
    let (names, mut code) = (Names::new(prefix, levels[0]), Code::default());
    loader::define(&mut code, &names, levels, target, namespace);
    wrappers::define(&mut code, &names, levels[0]);

    // Each system has a lock that starts as zeros.
    let (threads, lock, unlock) = match target.platform.system {
        System::Linux => (include_str!("posix.ll"), "pthread_mutex_lock", "pthread_mutex_unlock"),
        System::Mac => (include_str!("posix.ll"), "os_unfair_lock_lock", "os_unfair_lock_unlock"),
        System::Windows => {
            (include_str!("windows.ll"), "AcquireSRWLockExclusive", "ReleaseSRWLockExclusive")
        }
    };
    let statuses = (0..).zip(STATUSES).map(|(value, name): (u8, _)| (name, value.to_string()));
    let constants = statuses.chain([
        ("message_bytes", MESSAGE_BYTES.to_string()),
        ("dynamic", DYNAMIC.to_string()),
        ("lock", lock.into()),
        ("unlock", unlock.into()),
    ]);
    let text = constants.fold(
        [&STAND_IN.concat(), threads, &code.functions, &code.globals].concat(),
        |text, (name, value)| text.replace(&format!("${}", name.to_uppercase()), &value),
    );
    // This code must run on any CPU, if only to say that the kernels cannot.
    let cpu = target.platform.architecture.cpus[0].0;
    let code = format!(
        "{}declare void @{lock}(ptr)\ndeclare void @{unlock}(ptr)\n\
         attributes #0 = {{ nounwind optsize \"target-cpu\"=\"{cpu}\" \"target-features\"=\"\" }}\n",
        text.replace(" {\n", " #0 {\n")
    );
    Interface { header: header::write(&names, levels[0]), code }
}

/// LLVM IR that is being written.
#[derive(Default)]
struct Code {
    functions: String,
    globals: String,
    count: usize,
}

impl Code {
    fn line(&mut self, line: impl std::fmt::Display) {
        let _ = writeln!(self.functions, "{line}");
    }

    /// Gives an instruction's result a name.
    fn value(&mut self, instruction: impl std::fmt::Display) -> String {
        self.count += 1;
        let name = format!("%v{}", self.count);
        self.line(format_args!("{name} = {instruction}"));
        name
    }

    fn global(&mut self, definition: impl std::fmt::Display) -> String {
        self.count += 1;
        let _ = writeln!(self.globals, "@g.{} = private {definition}", self.count);
        format!("@g.{}", self.count)
    }

    fn string(&mut self, text: &str) -> String {
        let bytes: String = text.bytes().map(|byte| format!("\\{byte:02X}")).collect();
        self.global(format_args!("constant [{} x i8] c\"{bytes}\\00\"", text.len() + 1))
    }

    /// The address of one of the words at `base`.
    fn word(&mut self, base: &str, position: usize) -> String {
        self.value(format_args!("getelementptr i64, ptr {base}, i64 {position}"))
    }
}
