//! Prepares for what translating `gpu.binary` and `gpu.launch_func` adds to a module: calls of MLIR's
//! GPU runtime, and constructors that load each binary.

use mlir_memref_ir::{Attr, Builder, Op};

use crate::marks::{ADDED_CONSTRUCTORS, ADDED_DESTRUCTORS};

/// Starts the name of each function of that runtime.
pub(super) const RUNTIME: &str = "mgpu";

/// Declares the runtime's functions that translation will call, and returns their names. It then
/// finds them defined, as ways through the table.
pub(super) fn declare(module: Op) -> Vec<String> {
    let (context, ops) = (module.context(), module.find(&["gpu.binary", "gpu.launch_func"]));
    let (pointer, int, word) = (context.pointer(), context.integer(32), context.integer(64));
    let mut needed = Vec::new();
    for &op in &ops {
        if op.is("gpu.binary") {
            let objects = op.attr("objects").into_iter().flat_map(Attr::elements);
            needed.extend(objects.map(|object| match object.is_device_assembly() {
                true => ("ModuleLoadJIT", vec![pointer, int], Some(pointer)),
                false => ("ModuleLoad", vec![pointer, word], Some(pointer)),
            }));
            needed.push(("ModuleUnload", vec![pointer], None));
            continue;
        }
        let groups = op.operand_groups();
        let (has_cluster, has_stream) =
            (!groups[7].is_empty(), !groups[groups.len() - 1].is_empty());
        let launch =
            |sizes| [vec![pointer], vec![word; sizes], vec![int], vec![pointer; 3]].concat();
        needed.push(("ModuleGetFunction", vec![pointer; 2], Some(pointer)));
        needed.push(match has_cluster {
            true => ("LaunchClusterKernel", launch(9), None),
            false => ("LaunchKernel", [launch(6), vec![word]].concat(), None),
        });
        if !has_stream {
            needed.push(("StreamCreate", Vec::new(), Some(pointer)));
            needed.extend(
                ["StreamSynchronize", "StreamDestroy"].map(|end| (end, vec![pointer], None)),
            );
        }
    }
    if needed.is_empty() {
        return Vec::new();
    }

    needed.sort_by_key(|&(name, ..)| name);
    needed.dedup();
    let top = Builder::at_end(module.body());
    let known: Vec<_> = module.body().ops().into_iter().map(Op::symbol).collect();
    for name in [ADDED_CONSTRUCTORS, ADDED_DESTRUCTORS] {
        top.llvm_function(name, &[], None);
    }
    let declare = |(name, inputs, result): (_, Vec<_>, _)| {
        let name = format!("{RUNTIME}{name}");
        if !known.contains(&name) {
            top.llvm_function(&name, &inputs, result);
        }
        name
    };
    needed.into_iter().map(declare).collect()
}
