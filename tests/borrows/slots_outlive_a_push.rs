fn build(mut packed: mlir_memref::PackedArgs<'_>) {
    let slots = packed.slots();
    let _ = packed.push(1);
    drop(slots);
}

fn main() {}
