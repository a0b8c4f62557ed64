//! From MLIR to an archive.

use std::collections::BTreeSet;

use mlir_memref_compiler::{Observer, Options, Request, archive, compile};
use mlir_memref_format::error::{Result, bail, list};
use mlir_memref_format::levels;
use mlir_memref_format::manifest::Manifest;
use mlir_memref_format::target::{PLATFORMS, Platform, Target};

use crate::code::Code;
use crate::job::Job;

impl Job<'_> {
    pub fn compile(&self, triple: &str) -> Result<Code> {
        let platform = Platform::named(triple)?;
        let (target, higher_levels) = levels::in_order(self.targets(platform)?)?;
        let options = Options {
            schedule: self.schedule.as_deref().map(|text| String::from_utf8_lossy(text).into()),
            checks: self.settings.checks,
            exact_arithmetic: self.settings.exact_arithmetic,
            threads: self.settings.threads,
            higher_levels,
            namespace: Some(self.fingerprint.clone()),
            ..Options::default()
        };
        let name = &self.path.to_string_lossy();
        let request = Request { source: &self.source, name, target, options: &options };
        let artifact = compile(&request, Observer::default())?;
        let manifests = [&artifact.manifest].into_iter().chain(&artifact.higher_levels);
        Ok(Code {
            fingerprint: self.fingerprint.clone(),
            target: triple.into(),
            unverified: artifact.unverified.as_ref().map(ToString::to_string),
            manifests: manifests.map(Manifest::to_text).collect(),
            archive: archive(&self.archive_name(), &artifact.object, platform)?,
        })
    }

    fn targets(&self, platform: &'static Platform) -> Result<Vec<Target>> {
        let names = |own: &'static Platform| own.architecture.cpus.iter().map(|(name, _)| *name);
        let known: BTreeSet<_> = PLATFORMS.iter().flat_map(names).collect();
        let wanted = &self.settings.cpus;
        if let Some(name) = wanted.iter().find(|name| !known.contains(name.as_str())) {
            bail!(Compile, "the CPU `{name}` is not one of {}", list(known));
        }
        let mut chosen: Vec<_> = names(platform).filter(|&name| wanted.contains(name)).collect();
        if chosen.is_empty() {
            chosen.push(platform.baseline);
        }
        chosen.into_iter().map(|name| platform.cpu(name)).collect()
    }
}
