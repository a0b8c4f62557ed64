//! Compiling in a worker process, whose crash or stall is only an error.
//!
//! The caller sends a job's settings and then its source. The worker answers with [messages](message), the last
//! of which has the outcome.

mod process;
mod reproducer;
mod server;

use std::io::{self, BufReader};
use std::path::PathBuf;
use std::time::Duration;

use mlir_memref_compiler::{Artifact, Observer, Request};

use super::Compiler;
use super::wire::{self, read_part, write_part};
use crate::error::Result;
use process::{Supervised, Worker};

#[derive(Clone, Debug)]
pub(super) struct Isolation {
    pub timeout: Duration,
    /// In bytes.
    pub memory_limit: u64,
    pub reproducers: Option<PathBuf>,
}

impl Default for Isolation {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(5 * 60), memory_limit: 8 << 30, reproducers: None }
    }
}

/// The source's name, the options, the triple, the CPUs, the passes to show, and whether anyone looks.
type Settings = (String, Vec<u8>, Option<String>, Option<Vec<String>>, Vec<String>, bool);

/// Each is one byte, and then two parts.
mod message {

    /// A stage's name.
    pub const STAGE: u8 = 0;
    /// A stage's name and a pass's.
    pub const PASS: u8 = 1;
    /// A name, and the IR after it.
    pub const IR: u8 = 2;
    /// An error.
    pub const FAILED: u8 = 3;
    /// An artifact and its object.
    pub const COMPILED: u8 = 4;
}

impl Isolation {
    pub fn compile(&self, compiler: &Compiler, request: &Request) -> Result<Artifact> {
        let (mut worker, mut doing) = (Worker::take(self.memory_limit)?, "as it started".into());
        let mut channel = worker.supervised(self);
        match converse(&mut channel, compiler, request, &mut doing) {
            Ok(outcome) => {
                worker.put_back();
                outcome
            }
            Err(_) => {
                let error = channel.verdict(&doing);
                Err(match &self.reproducers {
                    Some(folder) => reproducer::leave(folder, compiler, request, &error),
                    None => error,
                })
            }
        }
    }
}

fn converse(
    channel: &mut Supervised,
    compiler: &Compiler,
    request: &Request,
    doing: &mut String,
) -> io::Result<Result<Artifact>> {
    let Observer { on_stage, on_ir, ir_after, .. } = compiler.observer();
    let settings: Settings = (
        request.name.into(),
        wire::encode_options(request.options),
        compiler.triple.clone(),
        compiler.cpus.clone(),
        ir_after.into(),
        on_ir.is_some(),
    );
    write_part(channel, &wire::encode(&settings))?;
    write_part(channel, request.source)?;
    let mut channel = BufReader::new(channel);
    loop {
        let kind = borsh::BorshDeserialize::deserialize_reader(&mut channel)?;
        let (first, second) = (read_part(&mut channel)?, read_part(&mut channel)?);
        let text = String::from_utf8_lossy;
        match kind {
            message::STAGE => on_stage.into_iter().for_each(|hear| hear(&text(&first))),
            message::PASS => {
                *doing = format!("in the pass `{}` of stage `{}`", text(&second), text(&first))
            }
            message::IR => on_ir.into_iter().for_each(|hear| hear(&text(&first), &text(&second))),
            message::FAILED => return wire::decode_error(&first).map(Err),
            message::COMPILED => return wire::decode_artifact(&first, second, request).map(Ok),
            _ => return Err(io::ErrorKind::InvalidData.into()),
        }
    }
}
