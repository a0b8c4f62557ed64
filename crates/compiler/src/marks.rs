//! Every attribute, location mark and symbol through which one pass steers a later one.
//!
//! Attributes last until their operation is lowered. A mark on a location reaches the operations
//! that it becomes.

/// What each of our own names starts with. `verify` refuses a source that uses one.
pub const PREFIX: &str = "mlir_memref.";

/// On a `cf.assert` that stands for the `async` operation which its message names. Set by `tasks`, read
/// by `async-runtime`.
pub const NEEDS_RUNTIME: &str = "mlir_memref.needs_runtime";
/// On a `shape` operation that an unranked `quant` cast became: the cast's name. Set by `plain-types`,
/// read by `verify`.
pub const UNRANKED_CAST: &str = "mlir_memref.unranked_cast";

/// The function that a check calls, with a condition that must hold and two numbers. Set by
/// `checks`; `entries` makes a branch of each call.
pub const CHECK: &str = "mlir_memref.check";
/// On a call of [`CHECK`]: its text. Set by `checks`, read by `entries`.
pub const MESSAGE: &str = "mlir_memref.message";
/// On the location of an access in a sparse operation's body, whose checks the sparsifier would
/// drop. Set by `check-shapes`, read by `check-scalars`.
pub const DEFERRED: &str = "mlir_memref.unchecked";
/// On a location, followed by the name of the operation that was written there. Set by `origins`,
/// read by every check.
pub const WRITTEN_AS: &str = "mlir_memref.written_as.";

/// The function that is false once the call should stop. Called by `polls`, defined by `entries`.
pub const POLL: &str = "mlir_memref.poll";
/// The functions that say when a site's code starts and ends. Called by `profile`, defined by
/// `entries`.
pub const ENTER: &str = "mlir_memref.enter";
pub const LEAVE: &str = "mlir_memref.leave";

/// On a function: for each dense tensor among its parameters, whether it is a donor. Others do not
/// count, since the sparsifier splits some. Set by `parameters`, read by `bufferize`.
pub const DONORS: &str = "mlir_memref.donors";
/// On the `to_tensor` of a global that nothing else looks at until an update of it is stored, later in
/// its block. Set by `globals`; `bufferize` lets the update work in place.
pub const LENT: &str = "mlir_memref.lent";

/// On the location of a `math.atan2` that can be folded safely. Set and read by `prevent-folds` and
/// `prevent-scalar-folds`.
pub const GUARDED_ANGLE: &str = "mlir_memref.guarded_angle";
/// On a `linalg.index` in a nested linalg operation: how deep that is. Set before each `cse`, which
/// then tells it from one further out.
pub const NESTING: &str = "mlir_memref.nesting";
/// On a copy of a tensor that is there only to stop a fold. Set by `fence-buffers`; `bufferize`
/// copies nothing for it.
pub const BARRIER: &str = "mlir_memref.barrier";
/// On a cast that stands for the list `0, 1, 2…`. Set by `sparse-operands`, read by
/// `sparse-results`.
pub const INDEX_LIST: &str = "mlir_memref.indices";
/// On the location of an operation that the sparsifier would miscompile, and that a kernel can take.
/// Set by `sparse-prepare`, read by `emit-sparse`.
pub const NEEDS_KERNEL: &str = "mlir_memref.needs_kernel";
/// On a loop of the sparsifier's, which sets it. Read by `prefetch`, `hoist-checks` and `emit`.
pub const SPARSE_LOOP: &str = "Emitted from";
/// On the location of a sparse reduction, since the sparsifier drops `fastmath` flags. Set by
/// `mark-sparse-sums`, read by `relax-arithmetic` and `prefetch`.
pub const SPARSE_SUM: &str = "mlir_memref.sparse_sum";
/// On a `math` operation that was in a linalg body, or a product that stands for one. Set by
/// `relax-arithmetic`; read where sums are fused, and by `approximate`.
pub const APPROXIMATED: &str = "mlir_memref.approximated";

/// On a loop over blocks of rows, which write to different elements. Set by `block-rows`, read by
/// `emit`, by `profile` and for the list of plans.
pub const BLOCKS: &str = "mlir_memref.blocks";
/// On a `linalg.generic`: its [plan](crate::analysis::plan). Set by `select`; read by `fuse`,
/// `bufferize`, `zero`, `emit-sparse` and `emit`.
pub const PLAN: &str = "mlir_memref.plan";
/// On the taking of a memref's address, which is only compared. Set by `test-overlap`, read by the
/// analysis of aliases.
pub const COMPARED: &str = "mlir_memref.compared";
/// On a fill whose middle is written next: the widths of its low borders, and then of its high ones.
/// Set by `pad-in-place`, read by `emit`.
pub const BORDERS: &str = "mlir_memref.borders";
/// On what a reduction yields, if it has an [epilogue](crate::analysis::epilogue). Set by `select`;
/// read by `epilogues`, `bufferize`, `zero` and `emit`.
pub const EPILOGUE: &str = "mlir_memref.epilogue";
/// On a `linalg.generic` whose operands were all values, so that its outputs overlap nothing but an
/// input that is the same memref under the same map. Set by `bufferize`, and by `test-overlap` where it
/// has tested that. Read by `select` and `emit`.
pub const VALUES: &str = "mlir_memref.values";
/// On the location of a view that stands for part of a tensor, and that has distinct elements if it
/// is written. Set by `bufferize`, read by the analysis of aliases.
pub const SLICE: &str = "mlir_memref.slice";
/// On the location of an allocation that already has its deallocation. Set by `bufferize`, read by
/// `release`.
pub const OWNED: &str = "mlir_memref.owned";
/// The function that asks the runtime for a mark, and the prefix of those that free what has been
/// allocated since, except at the addresses that they are given. Called by `release`, defined by
/// `entries`.
pub const HEAP_MARK: &str = "mlir_memref.mark";
pub const HEAP_SWEEP: &str = "mlir_memref.sweep";

/// On the location of an allocation that is written in full before it is read. Set by `zero`,
/// `constructors` and kernels; `entries` has every other one zeroed.
pub const OVERWRITTEN: &str = "mlir_memref.overwritten";
/// On the location of an allocation, followed by the wish and the alignment to give the runtime. Set
/// by `purposes`, read by `entries`.
pub const PURPOSE: &str = "mlir_memref.purpose.";

/// On a function none of whose memrefs overlap, where either is written. Set by outlining, read by
/// `entries`.
pub const DISJOINT: &str = "mlir_memref.disjoint";
/// On a function, or a nest that will be one, that LLVM must not inline: lowering drops
/// `func.func`'s own `no_inline`. Set by kernels and outlining, read by `entries`.
pub const OUT_OF_LINE: &str = "mlir_memref.out_of_line";
/// On a loop whose iterations write to different elements, and then on the call that it becomes,
/// which takes a range of them and an estimate of the work. Set by kernels and outlining, read by
/// `entries`.
pub const PARALLEL: &str = "mlir_memref.parallel";
/// On the module: the name of each packed constant, and how to make it. Set by `emit`, read by
/// `constants`.
pub const PACKINGS: &str = "mlir_memref.packings";
/// The prefix of each entry, whose one parameter is a frame in which the arguments stay as they are.
/// Set by `entries`, read by `pack-arguments`.
pub const ENTRY: &str = "mlir_memref.entry.";
/// The functions that stand for the constructors and destructors which translation to LLVM IR adds.
/// Declared and called by `entries`, and defined once the module is translated.
pub const ADDED_CONSTRUCTORS: &str = "mlir_memref.added_constructors";
pub const ADDED_DESTRUCTORS: &str = "mlir_memref.added_destructors";
