//! Code that a package brings with it.

use std::path::PathBuf;

use mlir_memref_format::error::{Result, bail, error, list};

use crate::cargo::{self, Cargo, PREBUILD_VARIABLE};
use crate::code::Code;
use crate::job::Job;

#[derive(Clone, Debug)]
pub(crate) struct Prebuilt {
    pub folder: PathBuf,
    pub targets: Vec<String>,
}

impl Prebuilt {
    /// The code for Cargo's target.
    pub fn code(&self, job: &Job, cargo: &mut Cargo) -> Result<Code> {
        const CAN_COMPILE: bool = cfg!(feature = "compiler");
        cargo.tell("rerun-if-env-changed", PREBUILD_VARIABLE);
        let (own_target, mut own) = (cargo.target.clone(), None);
        // Once there are files, an author hears of each that is stale, and not only of this machine's.
        let is_in_use = cargo.is_prebuilding || cargo.root.join(&self.folder).exists();
        let is_wanted =
            |target: &&String| if CAN_COMPILE { is_in_use } else { **target == own_target };
        for target in self.targets.iter().filter(is_wanted) {
            let code = match cargo.is_prebuilding {
                true => Ok(self.write(job, target, cargo)?),
                false => self.read(job, target, cargo),
            };
            match code {
                Ok(code) if *target == own_target => own = Some(code),
                Ok(_) => {}
                Err(error) if CAN_COMPILE => cargo.tell("warning", error),
                Err(error) => return Err(error),
            }
        }
        own.map_or_else(|| job.compile(&own_target), Ok).map_err(|error| match CAN_COMPILE {
            true => error,
            false => error.context(format_args!(
                "`{}` is prebuilt for {}, and not for {own_target}",
                job.name,
                list(&self.targets)
            )),
        })
    }

    fn path(&self, job: &Job, target: &str) -> PathBuf {
        self.folder.join(format!("{}.{target}.kernels", job.name))
    }

    fn write(&self, job: &Job, target: &str, cargo: &Cargo) -> Result<Code> {
        let code = job.compile(target)?;
        cargo::write(&cargo.root.join(self.path(job, target)), &code.to_bytes())?;
        Ok(code)
    }

    fn read(&self, job: &Job, target: &str, cargo: &mut Cargo) -> Result<Code> {
        let path = self.path(job, target);
        let mut read = || {
            if !cargo.root.join(&path).exists() {
                bail!(Load, "it is missing");
            }
            let code = Code::parse(&cargo.read(&path)?)?;
            if code.target != target {
                bail!(Load, "it is for {}", code.target);
            }
            if code.fingerprint != job.fingerprint {
                bail!(
                    Load,
                    "it is stale, because {}, its options, or the package's name or version has changed",
                    job.path.display()
                );
            }
            Ok(code)
        };
        read().map_err(|cause| {
            error!(
                Load,
                "cannot use the prebuilt {}: {cause}. To write it, build with {PREBUILD_VARIABLE}={} and the `compiler` feature of mlir-memref-build",
                path.display(),
                cargo.package
            )
        })
    }
}
