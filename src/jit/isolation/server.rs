//! The worker's side.

use std::ffi::c_int;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

use mlir_memref_compiler::{Artifact, Observer, Request};

use super::{Settings, message};
use crate::error::Result;
use crate::jit::Compiler;
use crate::jit::wire::{self, read_part, write_part};
use crate::os::worker::{self, Channel, Constructor, Strings};

#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
pub(super) static ENTRY: Constructor = before_main;

unsafe extern "C" fn before_main(count: c_int, arguments: Strings, variables: Strings) {
    // SAFETY: only the loader calls this, through `ENTRY`.
    unsafe { worker::take_over(&ENTRY, (count, arguments, variables), serve) }
}

#[derive(Clone)]
struct Sender(Arc<Mutex<Channel>>);

impl Sender {
    fn send(&self, kind: u8, parts: [&[u8]; 2]) {
        let mut channel = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut channel = io::BufWriter::new(&mut *channel);
        let sent = channel.write_all(&[kind]);
        let sent =
            sent.and_then(|()| parts.iter().try_for_each(|own| write_part(&mut channel, own)));
        if sent.and_then(|()| channel.flush()).is_err() {
            worker::exit();
        }
    }
}

fn serve(mut input: Channel, output: Channel) {
    let (sender, (post, jobs)) = (Sender(Arc::new(Mutex::new(output))), mpsc::channel());
    // The channel closes when the caller ends, and that must end a stalled compile too.
    std::thread::spawn(move || {
        while let (Ok(settings), Ok(source)) = (read_part(&mut input), read_part(&mut input)) {
            let _ = post.send((settings, source));
        }
        worker::exit()
    });
    for (settings, source) in jobs {
        let outcome =
            compile(&settings, &source, &sender).expect("this program wrote the settings");
        drop(source);
        match outcome {
            Ok(code) => {
                sender.send(message::COMPILED, [&wire::encode_artifact(&code), &code.object])
            }
            Err(error) => sender.send(message::FAILED, [&wire::encode_error(&error), &[]]),
        }
    }
}

fn compile(settings: &[u8], source: &[u8], sender: &Sender) -> io::Result<Result<Artifact>> {
    let (name, options, triple, cpus, ir_after, shows_ir): Settings = borsh::from_slice(settings)?;
    let mut compiler = Compiler::new();
    (compiler.options, compiler.triple, compiler.cpus) =
        (wire::decode_options(&options)?, triple, cpus);
    let relay = |kind| {
        let sender = sender.clone();
        move |first: &str, second: &str| sender.send(kind, [first.as_bytes(), second.as_bytes()])
    };
    let [on_stage, on_pass, on_ir] = [message::STAGE, message::PASS, message::IR].map(relay);
    let observer = Observer {
        on_stage: Some(&move |stage| on_stage(stage, "")),
        on_pass: Some(&on_pass),
        on_ir: shows_ir.then_some(&on_ir as _),
        ir_after: &ir_after,
    };
    Ok(compiler.resolve().and_then(|(target, options)| {
        let request = Request { source, name: &name, target, options: &options };
        mlir_memref_compiler::compile(&request, observer)
    }))
}
