func.func @functions(%a: f64, %b: f64) -> (f64, f64) {
  %z = complex.create %a, %b : complex<f64>
  %root = complex.sqrt %z : complex<f64>
  %power = complex.pow %root, %z : complex<f64>
  %re = complex.re %power : complex<f64>
  %im = complex.im %power : complex<f64>
  return %re, %im : f64, f64
}
