//! `TARGETS` and `OPTIONS`.

use mlir_memref_compiler::Options;
use mlir_memref_format::options::{OptLevel, Pipeline};
use mlir_memref_format::target::{PLATFORMS, Platform, Target};

use super::Result;

pub const NATIVE: &str = "native";

#[derive(Default)]
pub struct Settings {
    pub targets: Vec<String>,
    pub from_library: bool,
    pipelines: Vec<Pipeline>,
    threads: Vec<usize>,
    common: Options,
}

impl Settings {
    pub fn add_targets(&mut self, text: &str) -> Result {
        for name in text.split_whitespace() {
            if name != NATIVE {
                target(name)?;
            }
            self.targets.push(name.into());
        }
        Ok(())
    }

    pub fn add_options(&mut self, text: &str) -> Result {
        let (words, custom) =
            text.split_once("custom=").map_or((text, None), |(a, b)| (a, Some(b)));
        for word in words.split_whitespace() {
            match word {
                "fast" => self.pipelines.push(Pipeline::Fast),
                "plain" => self.pipelines.push(Pipeline::Plain),
                "exact" => self.common.exact_arithmetic = true,
                "no-checks" => self.common.checks = false,
                "stoppable" => self.common.stoppable = true,
                "profile" => self.common.profile = true,
                "debug" => self.common.debug_folder = Some("/sources".into()),
                "export-main" => drop(self.common.exports.insert("main".into())),
                "library" => self.from_library = true,
                "O0" => self.common.opt_level = OptLevel::O0,
                "O1" => self.common.opt_level = OptLevel::O1,
                "O2" => self.common.opt_level = OptLevel::O2,
                "O3" => self.common.opt_level = OptLevel::O3,
                _ => {
                    let counts = word
                        .strip_prefix("threads=")
                        .ok_or(format!("`{word}` is not an option"))?;
                    self.threads = counts.split(',').map(str::parse).collect::<Result<_, _>>()?;
                }
            }
        }
        self.pipelines.extend(custom.map(|passes| Pipeline::Custom(passes.into())));
        Ok(())
    }

    pub fn add_schedule(&mut self, schedule: &str) {
        self.common.schedule = Some(schedule.into());
    }

    /// The names of the targets, or `default` if the file gives none.
    pub fn targets_or(&self, default: &'static str) -> Vec<&str> {
        if self.targets.is_empty() {
            vec![default]
        } else {
            self.targets.iter().map(String::as_str).collect()
        }
    }

    /// Each way to compile the module. Only the fast pipeline uses threads.
    pub fn variants(&self) -> Vec<Options> {
        let both = [Pipeline::Fast, Pipeline::Plain];
        let pipelines = if self.pipelines.is_empty() { &both } else { &self.pipelines[..] };
        let with_threads = |pipeline: &Pipeline| {
            let has_threads = *pipeline == Pipeline::Fast && !self.threads.is_empty();
            let counts = if has_threads { &self.threads[..] } else { &[1] };
            Vec::from_iter(
                counts.iter().map(|&threads| Options { threads, ..self.with(pipeline.clone()) }),
            )
        };
        pipelines.iter().flat_map(with_threads).collect()
    }

    pub fn with(&self, pipeline: Pipeline) -> Options {
        Options { pipeline, ..self.common.clone() }
    }
}

/// A CPU by its name, or a platform's baseline by its triple or by its architecture's name.
pub fn target(name: &str) -> Result<Target> {
    let find = |own: &'static Platform| {
        let is_named = own.triple == name || own.architecture.name == name;
        own.cpu(if is_named { own.baseline } else { name }).ok()
    };
    let mut platforms = [Platform::host()?].into_iter().chain(&PLATFORMS);
    Ok(platforms.find_map(find).ok_or(format!("`{name}` is not a target with a name"))?)
}
