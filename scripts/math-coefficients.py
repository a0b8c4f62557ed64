#!/usr/bin/env python3
"""Prints crates/compiler/src/kernels/math/fits.rs, which rustfmt then lays out. Needs mpmath.

Each polynomial interpolates its function at Chebyshev's points, which comes close to the best fit.
"""

import struct
from collections.abc import Callable

import mpmath as mp

mp.mp.prec = 400
Function = Callable[[mp.mpf], mp.mpf]


def fit(function: Function, low: float, high: float, terms: int) -> list[float]:
    """The coefficients, from the constant up."""
    middle, half = (mp.mpf(high) + low) / 2, (mp.mpf(high) - low) / 2
    # Off centre by a hair, since several functions are 0 / 0 at zero.
    points = [
        middle + half * mp.cospi(mp.mpf(2 * k + 1) / (2 * terms)) + 1e-30 for k in range(terms)
    ]
    powers = mp.matrix([[point**k for k in range(terms)] for point in points])
    return [float(c) for c in mp.lu_solve(powers, mp.matrix([function(point) for point in points]))]


def single(number: float) -> str:
    """The shortest text that gives the same f32."""
    bits = struct.pack("f", number)
    texts = (repr(float(f"{struct.unpack('f', bits)[0]:.{digits}e}")) for digits in range(9))
    return next(text for text in texts if struct.pack("f", float(text)) == bits)


def show(
    name: str, meaning: str, function: Function, low: float, high: float, terms: tuple[int, int]
) -> None:
    """`terms` is for f32 and for f64. A type that has none does not use the polynomial."""
    narrow, wide = (fit(function, low, high, count) if count else [] for count in terms)
    print(f"/// {meaning}")
    if narrow:
        print(f"pub const {name}: Fit = [&[{', '.join(map(single, narrow))}], &{wide}];")
    else:
        print(f"pub const {name}: &[f64] = &{wide};")


def odd(function: Function) -> Function:
    """`(f(x) - x) / x³`, of `x²`."""
    return lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def scaled_erfc(x: mp.mpf) -> mp.mpf:
    return mp.erfc(x) * mp.exp(x * x)


def unfolded(t: mp.mpf) -> mp.mpf:
    """`x`, given `t = (x - 4) / (x + 4)`."""
    return 4 * (1 + t) / (1 - t)


def exp_rest(r: mp.mpf) -> mp.mpf:
    return (mp.expm1(r) - r) / r**2


def cos_rest(z: mp.mpf) -> mp.mpf:
    return (mp.cos(mp.sqrt(z)) - 1) / z


def atanh_rest(z: mp.mpf) -> mp.mpf:
    return (odd(mp.atanh)(z) - mp.mpf(1) / 3) / z


def erf_rest(z: mp.mpf) -> mp.mpf:
    return mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1


def erfc_rest(t: mp.mpf) -> mp.mpf:
    return (1 + 2 * unfolded(t)) * scaled_erfc(unfolded(t)) - 1


print("//! Polynomials, from the constant up. `scripts/math-coefficients.py` prints this file.\n")
print("#![allow(clippy::approx_constant)]\n")
print("/// For `f32`, and for `f64`.")
print("pub type Fit = [&'static [f64]; 2];\n")
show("EXPM1", "`(exp(r) - 1 - r) / r²` for `|r| ≤ ln 2 / 2`.", exp_rest, -0.3467, 0.3467, (6, 11))
show("SINH", "`(sinh(x) - x) / x³`, of `x² ≤ 1`.", odd(mp.sinh), 0, 1, (4, 7))
show(
    "ATANH",
    "`(atanh(s) - s) / s³`, of `s²`, for `|s| ≤ 3 - √8`.",
    odd(mp.atanh),
    0,
    0.02944,
    (0, 7),
)
show("ATANH_REST", "`(atanh(s) - s - s³ / 3) / s⁵`, likewise.", atanh_rest, 0, 0.02944, (0, 8))
show("SIN", "`(sin(r) - r) / r³`, of `r²`, to a little past `π / 4`.", odd(mp.sin), 0, 0.64, (3, 6))
show("COS", "`(cos(r) - 1) / r²`, likewise.", cos_rest, 0, 0.64, (4, 7))
show("ASIN", "`(asin(x) - x) / x³`, of `x² ≤ ¼`.", odd(mp.asin), 0, 0.25, (5, 13))
show("ATAN", "`(atan(x) - x) / x³`, of `x² ≤ 1`.", odd(mp.atan), 0, 1, (9, 21))
show(
    "CBRT",
    "`∛(1 + r)` for `√½ ≤ 1 + r ≤ √2`, roughly.",
    lambda r: mp.cbrt(1 + r),
    -0.293,
    0.415,
    (3, 7),
)
show("ERF", "`erf(x) / x - 1`, of `x² ≤ 1`.", erf_rest, 0, 1, (0, 12))
show(
    "ERF_TAIL",
    "`exp(x²) erfc(x)`, of `(x - 4) / (x + 4)`, for `1 ≤ x ≤ 6`.",
    lambda t: scaled_erfc(unfolded(t)),
    -0.6,
    0.2,
    (0, 17),
)
show(
    "ERFC",
    "`(1 + 2 x) exp(x²) erfc(x) - 1`, of the same, for `0 ≤ x ≤ 28`.",
    erfc_rest,
    -1,
    0.75,
    (0, 24),
)
