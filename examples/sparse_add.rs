//! Adds two sparse matrices in several formats. Each kernel serves every shape.

use mlir_memref::ndarray::array;
use mlir_memref::signature::Encoding;
use mlir_memref::{Compiler, Result, Sparse, SparseIn};

fn main() -> Result<()> {
    let (a, b) = (
        array![[1.0, 0.0, 0.0, 2.0], [0.0, 0.0, 0.0, 0.0]],
        array![[0.0, 0.0, 0.0, 3.0], [0.0, 4.0, 0.0, 0.0]],
    );
    let formats = [
        ("CSR", Encoding::csr()),
        ("CSC", Encoding::csc()),
        ("COO", Encoding::coo(2)),
        ("DCSR", Encoding::csf(2)),
        ("BSR", Encoding::bsr([2, 2])),
    ];
    for (name, encoding) in formats {
        let source = format!(
            "!Matrix = tensor<?x?xf64, {encoding}>\n{}",
            include_str!("kernels/sparse_add.mlir")
        );
        // SAFETY: the module is ours, and keeps the contract of loading.
        let module = unsafe { Compiler::new().compile(source)?.load()? };
        let add = module.function("add")?.typed::<(SparseIn<f64>, SparseIn<f64>), Sparse<f64>>()?;

        let sum =
            add.call((&Sparse::from_dense(&encoding, &a)?, &Sparse::from_dense(&encoding, &b)?))?;
        println!("{name:4} stores {:?}", sum.values());
        assert_eq!(sum.to_dense()?, (&a + &b).into_dyn());
    }
    Ok(())
}
