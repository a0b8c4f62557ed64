//! Builds a package that ships kernels, with a Cargo that cannot find MLIR.
//!
//! This process prebuilds the kernels, so that the compiler need not be built a second time.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use mlir_memref_build::{Cargo, Kernels};
use mlir_memref_format::target::Platform;

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

pub fn host() -> String {
    Platform::host().unwrap().triple.into()
}

pub struct Package {
    pub root: PathBuf,
    name: String,
}

impl Package {
    /// Copies a folder of the checkout, and gives it the example's manifest under its own name.
    pub fn copy(folder: &str) -> Self {
        let name = folder.rsplit('/').next().unwrap();
        let (checkout, root) =
            (Path::new(CHECKOUT), Path::new(env!("CARGO_TARGET_TMPDIR")).join(name));
        let _ = fs::remove_dir_all(&root);
        copy_sources(&checkout.join(folder), &root);
        let manifest = fs::read_to_string(checkout.join("examples/shipped/Cargo.toml")).unwrap();
        let manifest =
            manifest.replace("../..", CHECKOUT).replace("\"shipped\"", &format!("{name:?}"));
        fs::write(root.join("Cargo.toml"), manifest).unwrap();
        fs::copy(checkout.join("Cargo.lock"), root.join("Cargo.lock")).unwrap();
        Self { root, name: name.into() }
    }

    pub fn prebuild(&self, kernels: &Kernels) {
        let mut cargo = Cargo {
            package: self.name.clone(),
            version: "0.1.0".into(),
            root: self.root.clone(),
            out_dir: self.root.join("out"),
            target: host(),
            is_prebuilding: true,
            instructions: Vec::new(),
        };
        kernels.build_for(&mut cargo).unwrap();
    }

    pub fn cargo(&self, arguments: &[&str]) -> Output {
        Command::new(env!("CARGO"))
            .args(["--offline", "--color=never"])
            .args(arguments)
            .current_dir(&self.root)
            .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap())
            .envs(["MLIR_SYS_220_PREFIX", "TABLEGEN_220_PREFIX"].map(|name| (name, "/nowhere")))
            .output()
            .unwrap()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &[&str]) -> String {
        let output = self.cargo(arguments);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

fn copy_sources(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (name, path) = (entry.file_name(), entry.path());
        if path.is_file() {
            fs::write(to.join(name), fs::read(path).unwrap()).unwrap();
        } else if name != "target" && name != "prebuilt" {
            copy_sources(&path, &to.join(name));
        }
    }
}
