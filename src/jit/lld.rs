//! Links for another platform with LLVM's lld. That needs no SDK: the system's libraries are stood
//! in for by stubs, which have only their names.
#![forbid(unsafe_code)]

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::Command;

use mlir_memref_format::target::{OLDEST_MACOS, Platform, System};
use object::{ObjectSymbol, SymbolKind};

use super::object::{LIBRARY_FOLDER, needs_openmp, symbols, undefined_symbols};
use crate::error::{Error, Result, bail, error};

/// What Windows's C runtime has both for `double` and, with an `f` at the end, for `float`.
const UCRT_ARITHMETIC: &str = "\
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp2 expm1 fdim \
    floor fma fmax fmin fmod lgamma llrint llround log log10 log1p log2 logb lrint lround modf \
    nearbyint nextafter pow remainder rint round scalbn sin sinh sqrt tan tanh tgamma trunc";
const UCRT_OTHERS: &str = "\
    catan ccos cexp clog cpow csin csqrt ctan ctanh fabs frexp hypot ldexp \
    abort calloc free malloc memcmp memcpy memmove memset putchar puts realloc strcmp strlen";
/// What the interface for C needs.
const KERNEL32: &str =
    "AcquireSRWLockExclusive ReleaseSRWLockExclusive TlsAlloc TlsGetValue TlsSetValue";

/// Writes the stubs beside `input`, in whose folder `output` also is.
pub(super) fn link(object: &[u8], platform: &Platform, input: &Path, output: &Path) -> Result<()> {
    let needed = undefined_symbols(object);
    if needed.iter().copied().any(needs_openmp) {
        bail!(Compile, "a module that uses OpenMP cannot be linked for {}", platform.triple);
    }
    let folder = input.parent().expect("it is in a scratch folder");
    let lld = Lld { program: find(), folder };
    // lld would take an absolute path for one of Windows's options.
    let [input, output] = [input, output].map(|path| path.strip_prefix(folder).unwrap_or(path));
    let is_arm = platform.architecture.name == "aarch64";
    match platform.system {
        System::Linux => lld.link_elf(is_arm, &needed, input, output),
        System::Mac => lld.link_mach_o(is_arm, &needed, input, output),
        System::Windows => lld.link_dll(object, input, output),
    }
}

/// What programs that are linked to this library for a Mac will look for.
pub(super) fn install_name(library: &Path) -> String {
    format!("@rpath/{}", library.file_name().unwrap_or_default().display())
}

/// The one that came with MLIR, or the one that came with Rust, or any on the `PATH`.
fn find() -> PathBuf {
    let beside = |libraries: &str, name: &str| {
        let program = Path::new(libraries).with_file_name("bin").join([name, EXE_SUFFIX].concat());
        program.is_file().then_some(program)
    };
    let of_rust = || {
        let printed = Command::new("rustc").args(["--print", "target-libdir"]).output().ok()?;
        beside(str::from_utf8(&printed.stdout).ok()?.trim(), "rust-lld")
    };
    beside(LIBRARY_FOLDER, "lld").or_else(of_rust).unwrap_or_else(|| "lld".into())
}

struct Lld<'a> {
    program: PathBuf,
    folder: &'a Path,
}

impl Lld<'_> {
    fn link_elf(&self, is_arm: bool, needed: &[&str], input: &Path, output: &Path) -> Result<()> {
        let shared = ["-shared", "-m", if is_arm { "aarch64linux" } else { "elf_x86_64" }];
        let mut libraries = vec!["libm.so.6", "libc.so.6"];
        if needed.iter().any(|name| name.starts_with("__")) {
            libraries.push("libgcc_s.so.1");
        }
        self.write("empty", "")?;
        for name in &libraries {
            self.run("gnu", |lld| lld.args(shared).args(["empty", "-soname", name, "-o", name]))?;
        }
        self.run("gnu", |lld| {
            lld.args(shared).args(["-z", "noexecstack", "--eh-frame-hdr", "-o"]);
            lld.args([output, input]).args(&libraries)
        })
    }

    fn link_mach_o(
        &self,
        is_arm: bool,
        needed: &[&str],
        input: &Path,
        output: &Path,
    ) -> Result<()> {
        let architecture = if is_arm { "arm64" } else { "x86_64" };
        let quote = |name: &&str| format!("'_{}', ", name.replace('\'', "''"));
        let names: String = needed.iter().map(quote).collect();
        self.write(
            "libSystem.tbd",
            &format!(
                "--- !tapi-tbd\n\
                 tbd-version: 4\n\
                 targets: [{architecture}-macos]\n\
                 install-name: /usr/lib/libSystem.B.dylib\n\
                 exports: [{{ targets: [{architecture}-macos], symbols: [{names}dyld_stub_binder] }}]\n\
                 ...\n"
            ),
        )?;
        self.run("darwin", |lld| {
            lld.args(["-dylib", "-arch", architecture, "-install_name", &install_name(output)]);
            lld.args(["-platform_version", "macos", OLDEST_MACOS, OLDEST_MACOS, "-o"]);
            lld.args([output, input]).arg("libSystem.tbd")
        })
    }

    /// Windows would not say which symbol it lacks, so the stub has only what it is known to have.
    fn link_dll(&self, object: &[u8], input: &Path, output: &Path) -> Result<()> {
        let floats = UCRT_ARITHMETIC.replace(' ', "f ");
        let ucrt = format!("{floats}f {UCRT_ARITHMETIC} {UCRT_OTHERS}");
        for (library, names) in
            [("ucrtbase", ucrt.as_str()), ("kernel32", KERNEL32), ("ntdll", "__chkstk")]
        {
            self.write("stub.def", &format!("LIBRARY {library}.dll\nEXPORTS {names}\n"))?;
            let stub = format!("/out:{library}.lib");
            self.run("link", |lld| lld.args(["/machine:x64", "/def:stub.def", &stub]))?;
        }
        let exports = |is_code: bool, suffix: &'static str| {
            let names = symbols(object, |symbol| {
                symbol.is_global()
                    && symbol.is_definition()
                    && (symbol.kind() == SymbolKind::Text) == is_code
            });
            // The rest are constants that LLVM has made up, such as `__real@3f800000`.
            let own =
                names.into_iter().filter(|name| !name.contains('@') && !name.starts_with('.'));
            own.map(move |name| format!("/export:{name}{suffix}"))
        };
        self.run("link", |lld| {
            lld.args(["/dll", "/noentry", "/nodefaultlib", "/noimplib", "/Brepro"]);
            // One only marks code that has floats, and the other is MinGW's name for the same probe.
            lld.args(["/alternatename:_fltused=__chkstk", "/alternatename:___chkstk_ms=__chkstk"]);
            lld.arg("/include:__chkstk").args(exports(true, "")).args(exports(false, ",DATA"));
            lld.arg(format!("/out:{}", output.display())).arg(input).args([
                "ucrtbase.lib",
                "kernel32.lib",
                "ntdll.lib",
            ])
        })
    }

    fn write(&self, name: &str, text: &str) -> Result<()> {
        let path = self.folder.join(name);
        std::fs::write(&path, text).map_err(|cause| Error::io("write", &path, &cause))
    }

    fn run(&self, flavor: &str, add: impl FnOnce(&mut Command) -> &mut Command) -> Result<()> {
        let mut command = Command::new(&self.program);
        let ran = add(command.current_dir(self.folder).args(["-flavor", flavor])).output();
        let ran = ran.map_err(|cause| {
            error!(Io, "cannot run `{}`: {cause}; install LLVM's lld", self.program.display())
        })?;
        if !ran.status.success() {
            bail!(Compile, "lld failed: {}", String::from_utf8_lossy(&ran.stderr).trim());
        }
        Ok(())
    }
}
