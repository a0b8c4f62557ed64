fn main() {
    let mut coordinates = [0usize];
    let vector = mlir_memref::Sparse::vector(1, &coordinates, &[1.0]);
    coordinates[0] = 9;
    drop(vector);
}
