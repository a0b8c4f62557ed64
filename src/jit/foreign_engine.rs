//! Makes a [`Module`] of an engine that the user built with melior.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use melior::ExecutionEngine;
use smallvec::SmallVec;

use crate::abi::frame::FrameLayout;
use crate::abi::result_fields;
use crate::call::{
    Adapter, Callable, Callee, LoadOptions, Loaded, Module, Place, join_floats, unpack_struct,
};
use crate::element::ElementType;
use crate::error::{Result, bail};
use crate::runtime::Instance;
use crate::signature::{Signature, Type};

impl Module {
    /// Takes over an engine that melior made from a module which you lowered yourself.
    ///
    /// Each function is named with its signature before lowering, and must have had
    /// `llvm.emit_c_interface`. It is looked up once. Its calls check their arguments and own their
    /// results like any others, and take turns, because nothing says whether the code has mutable
    /// state. The module's constructors run at the first call.
    ///
    /// # Errors
    ///
    /// Fails if melior could not make the engine, or if a function cannot be found in it.
    ///
    /// # Safety
    ///
    /// Each signature is true, any memory that a result owns comes from `malloc`, and the code keeps
    /// [the contract](crate#the-contract-of-loading). No checks have been added to it. Upstream's
    /// bufferization may write to a tensor parameter that lacks `bufferization.writable = false`,
    /// which breaks the contract.
    pub unsafe fn from_engine<N: AsRef<str>>(
        engine: ExecutionEngine,
        functions: impl IntoIterator<Item = (N, Signature)>,
    ) -> Result<Self> {
        // SAFETY: passed on to the caller.
        unsafe { Self::from_engine_with(engine, functions, &LoadOptions::new()) }
    }

    /// As [`from_engine`](Self::from_engine), with [`LoadOptions::allow_copies`] to choose.
    ///
    /// # Errors
    ///
    /// Also fails if `options` has host functions or libraries, which only the engine can link.
    ///
    /// # Safety
    ///
    /// As for [`from_engine`](Self::from_engine).
    pub unsafe fn from_engine_with<N: AsRef<str>>(
        engine: ExecutionEngine,
        functions: impl IntoIterator<Item = (N, Signature)>,
        options: &LoadOptions,
    ) -> Result<Self> {
        let engine = Engine::new(engine, options)?;
        let declare = |(name, signature): (N, Signature)| {
            let name = name.as_ref();
            let call = Arc::new(PackedCall::new(&engine, name, &signature)?);
            Ok((name.into(), Ok(Callable::new(name, signature, Callee::Foreign(call), []))))
        };
        Ok(Self::new(Loaded {
            functions: functions.into_iter().map(declare).collect::<Result<_>>()?,
            turn: Some(Arc::default()),
            allow_copies: options.allow_copies,
            globals: Vec::new(),
            destructors: None,
            instance: Arc::default(),
            _code: Box::new(engine),
        }))
    }
}

struct Engine {
    inner: ExecutionEngine,
    has_run_constructors: AtomicBool,
}

// SAFETY: MLIR's engine belongs to no thread, and keeps nothing of the context that it came from.
unsafe impl Send for Engine {}
// SAFETY: once the module is made, only calls use the engine, and they take turns.
unsafe impl Sync for Engine {}

impl Engine {
    fn new(inner: ExecutionEngine, options: &LoadOptions) -> Result<Arc<Self>> {
        if let Some(name) = options.bindings.keys().chain(options.symbols.keys()).next() {
            bail!(Load, "an engine cannot call the host function @{name}: use `register_symbol`");
        }
        if let Some(path) = options.libraries.first() {
            bail!(Load, "give {} to `ExecutionEngine::new`, which links the code", path.display());
        }
        // melior neither checks nor shows the null that MLIR returns when it fails.
        const { assert!(size_of::<ExecutionEngine>() == size_of::<*const ()>()) };
        // SAFETY: the engine holds one pointer, and has no room for anything else.
        if unsafe { std::mem::transmute_copy::<_, *const ()>(&inner) }.is_null() {
            bail!(
                Load,
                "melior could not make the engine: is the module wholly in the LLVM dialect?"
            );
        }
        Ok(Arc::new(Self { inner, has_run_constructors: AtomicBool::new(false) }))
    }
}

type Packed = unsafe extern "C" fn(*mut *mut ());

/// Calls the wrapper that the engine generates, which takes an array of slots.
struct PackedCall {
    engine: Arc<Engine>,
    name: String,
    code: Packed,
    places: Vec<Place>,
    /// The first word of each `complex<f32>` argument.
    float_pairs: Vec<usize>,
    fields: Vec<Range<usize>>,
    first_result: usize,
}

impl PackedCall {
    fn new(engine: &Arc<Engine>, name: &str, signature: &Signature) -> Result<Self> {
        let address = engine.inner.lookup(&format!("_mlir__mlir_ciface_{name}"));
        if address.is_null() {
            if engine.inner.lookup(name).is_null() {
                bail!(
                    Load,
                    "the engine has no function @{name}, or its code needs a missing symbol"
                );
            }
            bail!(Load, "@{name} was lowered without the attribute `llvm.emit_c_interface`");
        }
        signature.check_for_c()?;
        let (layout, parameters) = (FrameLayout::new(signature), signature.parameters());
        Ok(Self {
            engine: engine.clone(),
            name: name.into(),
            // SAFETY: every wrapper has this type.
            code: unsafe { std::mem::transmute::<*mut (), Packed>(address) },
            places: Place::of_slots(signature, &layout),
            float_pairs: (0..parameters.len())
                .filter(|&index| *parameters[index].ty() == Type::Scalar(ElementType::ComplexF32))
                .map(|index| layout.argument(index).start)
                .collect(),
            fields: result_fields(signature.results()),
            first_result: layout.results().start,
        })
    }
}

impl Adapter for PackedCall {
    unsafe fn call(&self, frame: &mut [u64], _: &Instance) -> i32 {
        self.float_pairs.iter().for_each(|&word| join_floats(&mut frame[word..]));
        let mut returned = SmallVec::<[u64; 16]>::from_elem(0, self.fields.len());
        let (arguments, results) = (frame.as_mut_ptr(), returned.as_mut_ptr());
        let mut targets: SmallVec<[_; 16]> =
            self.places.iter().map(|place| place.target(arguments, results)).collect();
        let mut slots: SmallVec<[_; 16]> =
            self.places.iter().zip(&mut targets).map(Place::slot).collect();
        // SAFETY: the slots are those of the signature, for which the engine's owner vouched.
        unsafe {
            if self.engine.has_run_constructors.load(Ordering::Relaxed) {
                (self.code)(slots.as_mut_ptr());
            } else if self.engine.inner.invoke_packed(&self.name, &mut slots).is_ok() {
                // melior has no other way to run them.
                self.engine.has_run_constructors.store(true, Ordering::Relaxed);
            } else {
                return 1;
            }
        }
        unpack_struct(&self.fields, &returned, &mut frame[self.first_result..]);
        0
    }
}
