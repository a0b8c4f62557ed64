//! A context with one module in it: parsing, passes, schedules and diagnostics.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::ffi::c_void;
use std::sync::Once;

use melior::dialect::DialectRegistry;
use melior::utility::{register_all_dialects, register_all_llvm_translations, register_all_passes};
use mlir_sys::{MlirDiagnostic, MlirLogicalResult, MlirOperation};

use crate::handle::Span;
use crate::session::{self, SESSION, Session};
use crate::{Loc, Op, collect, collect_text, handle, mlir, string_ref};
use mlir_memref_format::error::{Error, Location, Result, bail, error};

handle!(Context(MlirContext), Span::Context);

/// The dialects whose operations we create.
const DIALECTS: [&str; 13] = [
    "arith",
    "bufferization",
    "cf",
    "complex",
    "func",
    "linalg",
    "llvm",
    "math",
    "memref",
    "scf",
    "tensor",
    "ub",
    "vector",
];
const MOST_DIAGNOSTICS: usize = 8;
const LONGEST_DIAGNOSTIC: usize = 600;

/// Notes that show lowered operations, or list every dialect.
const NOISE: [&str; 3] = ["see current operation", "see existing live user", "Available dialects"];

type Diagnostics = RefCell<Vec<(Loc, String)>>;

/// The module that is being compiled. A thread can have one at a time.
#[derive(Debug)]
pub struct Ir {
    module: MlirOperation,
    /// What locations call the source.
    name: String,
    context: melior::Context,
    /// The context's handler points here, so this is dropped after it.
    diagnostics: Box<Diagnostics>,
}

impl Ir {
    /// Parses text or bytecode.
    pub fn parse(source: &[u8], name: &str) -> Result<Self> {
        if SESSION.with_borrow(Option::is_some) {
            bail!(Compile, "this thread has another module open");
        }
        static PASSES: Once = Once::new();
        PASSES.call_once(register_all_passes);
        let registry = DialectRegistry::new();
        register_all_dialects(&registry);
        // Passes stay on this thread, whose stack we chose.
        let context = melior::Context::new_with_registry(&registry, false);
        register_all_llvm_translations(&context);
        let (raw, diagnostics) = (context.to_raw(), Box::<Diagnostics>::default());
        for dialect in DIALECTS {
            mlir!(mlirContextGetOrLoadDialect(raw, string_ref(dialect)));
        }
        mlir!(mlirContextAttachDiagnosticHandler(
            raw,
            Some(record),
            (&raw const *diagnostics).cast_mut().cast(),
            None
        ));
        SESSION.set(Some(Session {
            parked: empty_module(raw),
            is_edited: false,
            names: BTreeMap::new(),
            attrs: HashMap::new(),
            types: HashMap::new(),
        }));
        let mut ir = Self { module: empty_module(raw), name: name.into(), context, diagnostics };
        // Front ends leave attributes of their own dialects. Their operations are refused later, by name.
        ir.context.set_allow_unregistered_dialects(true);
        let module = ir.parse_other(source).ok_or_else(|| ir.failure(name))?;
        mlir!(mlirOperationDestroy(std::mem::replace(&mut ir.module, module)));
        Ok(ir)
    }

    fn parse_other(&self, source: &[u8]) -> Option<MlirOperation> {
        // The lexer reads up to a NUL, and bytecode must be as aligned as the blobs in it.
        const ALIGNMENT: usize = 4096;
        let mut buffer = vec![0u8; source.len() + ALIGNMENT + 1];
        let start = buffer.as_ptr().align_offset(ALIGNMENT);
        let aligned = &mut buffer[start..start + source.len()];
        aligned.copy_from_slice(source);
        let module = mlir!(mlirModuleCreateParse(self.context.to_raw(), string_ref(aligned)));
        (!module.ptr.is_null()).then(|| mlir!(mlirModuleGetOperation(module)))
    }

    pub fn module(&self) -> Op {
        Op::from_raw(self.module)
    }

    /// Verifies the module if it has been edited, frees what was erased, and makes handles to its
    /// operations, blocks and values stale.
    pub fn settle(&mut self) -> Result<()> {
        if session::with(|session| session.is_edited) {
            self.outcome(mlir!(mlirOperationVerify(self.module)))?;
        }
        Span::Edit.end();
        let parked = session::with(|session| {
            session.is_edited = false;
            std::mem::replace(&mut session.parked, empty_module(self.context.to_raw()))
        });
        mlir!(mlirOperationDestroy(parked));
        Ok(())
    }

    /// Runs a pipeline that may refuse the module, which is then left as it was.
    pub fn try_run(&mut self, pipeline: &str) -> Result<bool> {
        self.settle()?;
        let mut spare = mlir!(mlirOperationClone(self.module));
        let has_succeeded = self.run(pipeline).is_ok();
        if !has_succeeded {
            std::mem::swap(&mut self.module, &mut spare);
        }
        mlir!(mlirOperationDestroy(spare));
        Ok(has_succeeded)
    }

    /// Runs a pipeline in `mlir-opt`'s syntax, with or without `builtin.module(...)` around it.
    pub fn run(&mut self, pipeline: &str) -> Result<()> {
        self.settle()?;
        let pipeline = pipeline.trim();
        let passes = pipeline
            .strip_prefix("builtin.module(")
            .and_then(|rest| rest.strip_suffix(')'))
            .unwrap_or(pipeline);
        let terminated = format!("{passes}\0");
        let manager = mlir!(mlirPassManagerCreateOnOperation(
            self.context.to_raw(),
            string_ref("builtin.module")
        ));
        let (root, mut is_parsed) = (mlir!(mlirPassManagerGetAsOpPassManager(manager)), false);
        let complaint = collect_text(|callback, data| {
            is_parsed = mlir!(mlirOpPassManagerAddPipeline(
                root,
                string_ref(&terminated[..passes.len()]),
                callback,
                data
            ))
            .value
                != 0;
        });
        let outcome = match is_parsed {
            true => self.outcome(mlir!(mlirPassManagerRunOnOp(manager, self.module)).value != 0),
            false => Err(error!(Compile, "bad pass pipeline: {}", complaint.trim())),
        };
        mlir!(mlirPassManagerDestroy(manager));
        // A pass that fails may leave anything.
        session::with(|session| session.is_edited = outcome.is_err());
        outcome
    }

    /// Applies the `__transform_main` of a transform schedule.
    pub fn apply_schedule(&mut self, source: &[u8]) -> Result<()> {
        self.settle()?;
        let schedule =
            Op::from_raw(self.parse_other(source).ok_or_else(|| self.failure("schedule"))?);
        let is_main =
            |op: &Op| op.is("transform.named_sequence") && op.symbol() == "__transform_main";
        let outcome = match schedule.descendants().into_iter().find(is_main) {
            Some(main) => {
                // Diagnostics should not seem to point into the module's own source.
                for op in schedule.descendants() {
                    op.set_location(op.location().with_file("schedule"));
                }
                let (options, library) =
                    (mlir!(mlirTransformOptionsCreate()), main.parent().unwrap_or(schedule));
                let result = mlir!(mlirTransformApplyNamedSequence(
                    self.module,
                    main.raw(),
                    library.raw(),
                    options
                ));
                mlir!(mlirTransformOptionsDestroy(options));
                self.outcome(result.value != 0)
            }
            None => Err(error!(
                Compile,
                "the schedule has no `transform.named_sequence @__transform_main`"
            )),
        };
        mlir!(mlirOperationDestroy(schedule.raw()));
        Span::Edit.end();
        session::note_edit();
        outcome
    }

    /// Translates the module, which must be in the LLVM dialect. The caller owns the result.
    ///
    /// # Safety
    ///
    /// `context` is a live LLVM context.
    pub(crate) unsafe fn translate(
        mut self,
        context: llvm_sys::prelude::LLVMContextRef,
    ) -> Result<llvm_sys::prelude::LLVMModuleRef> {
        self.settle()?;
        let module = mlir!(mlirTranslateModuleToLLVMIR(self.module, context.cast()));
        self.outcome(!module.is_null()).map(|()| module.cast())
    }

    /// The place in the source that an operation came from.
    pub fn source_location(&self, op: Op) -> Option<Location> {
        op.location().resolve(&self.name)
    }

    /// The names and the callers in an operation's location, as the end of a message.
    pub fn source_trail(&self, op: Op) -> String {
        op.location().trail(&self.name)
    }

    /// An error that points at an operation.
    pub fn error_at(&self, op: Op, message: impl std::fmt::Display) -> Error {
        error!(Compile, "{message}{}", self.source_trail(op)).at(self.source_location(op))
    }

    fn outcome(&self, has_succeeded: bool) -> Result<()> {
        let outcome = if has_succeeded { Ok(()) } else { Err(self.failure(&self.name)) };
        self.diagnostics.take();
        outcome
    }

    fn failure(&self, source_name: &str) -> Error {
        let mut diagnostics =
            self.diagnostics.take().into_iter().map(|(place, text)| {
                (place.resolve(source_name), text + &place.trail(source_name))
            });
        let (location, mut message) =
            diagnostics.next().unwrap_or((None, "MLIR gave no reason".into()));
        for (location, text) in diagnostics {
            message += &location
                .map_or_else(|| format!("\n{text}"), |location| format!("\n{location}: {text}"));
        }
        error!(Compile, "{message}").at(location)
    }
}

impl Drop for Ir {
    fn drop(&mut self) {
        // Together, so that it does not matter which of the two refers to the other.
        mlir!(mlirBlockAppendOwnedOperation(session::parking_block(), self.module));
        Span::Edit.end();
        Span::Context.end();
        SESSION.take().into_iter().for_each(|session| mlir!(mlirOperationDestroy(session.parked)));
    }
}

fn empty_module(context: mlir_sys::MlirContext) -> MlirOperation {
    let module = mlir!(mlirModuleCreateEmpty(mlir_sys::mlirLocationUnknownGet(context)));
    mlir!(mlirModuleGetOperation(module))
}

/// Keeps errors and their notes, and swallows the rest so that MLIR prints nothing.
unsafe extern "C" fn record(
    diagnostic: MlirDiagnostic,
    diagnostics: *mut c_void,
) -> MlirLogicalResult {
    // SAFETY: `Ir::parse` attached this handler with a pointer to its diagnostics.
    let mut diagnostics = unsafe { &*diagnostics.cast::<Diagnostics>() }.borrow_mut();
    if mlir!(mlirDiagnosticGetSeverity(diagnostic))
        == mlir_sys::MlirDiagnosticSeverity_MlirDiagnosticError
    {
        let notes = (0..mlir!(mlirDiagnosticGetNumNotes(diagnostic)))
            .map(|index| ("note: ", mlir!(mlirDiagnosticGetNote(diagnostic, index))));
        for (prefix, part) in [("", diagnostic)]
            .into_iter()
            .chain(notes)
            .take(MOST_DIAGNOSTICS.saturating_sub(diagnostics.len()))
        {
            let text =
                collect_text(|callback, data| mlir!(mlirDiagnosticPrint(part, callback, data)));
            if NOISE.iter().any(|start| text.starts_with(start)) {
                continue;
            }
            // Damaged bytecode is quoted as it is, and could steer a terminal.
            let text =
                text.replace(|c: char| c.is_control() && !c.is_ascii_whitespace(), "\u{fffd}");
            diagnostics.push((
                Loc::from_raw(mlir!(mlirDiagnosticGetLocation(part))),
                format!("{prefix}{text:.LONGEST_DIAGNOSTIC$}"),
            ));
        }
    }
    MlirLogicalResult { value: 1 }
}

/// A copy of someone else's module, for a context of ours.
pub fn to_bytecode(module: &melior::ir::Module<'_>) -> Vec<u8> {
    let op = mlir!(mlirModuleGetOperation(module.to_raw()));
    collect(|callback, data| mlir!(mlirOperationWriteBytecode(op, callback, data)))
}
