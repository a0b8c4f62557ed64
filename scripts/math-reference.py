#!/usr/bin/env python3
"""Prints tests/fixtures/math.txt, the values that tests/it/accuracy.rs expects. Needs mpmath.

A line is an operation, its arguments, `=`, and the result rounded to f64. A complex number is two
floats. Arguments are drawn from each float type in turn, and serve every type that holds them.
"""

import math
import random

import mpmath as mp

# Enough for the sum of the largest and the smallest f64, squared.
mp.mp.prec = 4400
# Digits, and the exponents of the smallest and the largest normal number.
F16, BF16, F32, F64 = (11, -14, 15), (8, -126, 127), (24, -126, 127), (53, -1022, 1023)

REAL = {
    name: getattr(mp, name)
    for name in "acos acosh asin asinh atan atanh cos cosh exp expm1 log log10 log1p sin sinh tan tanh".split()
} | {
    "cbrt": lambda x: mp.sign(x) * mp.cbrt(abs(x)),
    "exp2": lambda x: 2**x,
    "log2": lambda x: mp.log(x, 2),
    "rsqrt": lambda x: 1 / mp.sqrt(x),
    "atan2": lambda y, x: mp.atan2(y, x),
    "powf": lambda x, y: x**y,
}
ERROR = {"erf": mp.erf, "erfc": mp.erfc}
COMPLEX = {name: getattr(mp, name) for name in "cos exp expm1 log log1p sin sqrt tan tanh".split()} | {
    "abs": lambda z: abs(z),
    "angle": lambda z: mp.arg(z),
    "rsqrt": lambda z: 1 / mp.sqrt(z),
    "sign": lambda z: z / abs(z),
    "atan2": lambda y, x: -1j * mp.log((x + 1j * y) / mp.sqrt(x * x + y * y)),
    "div": lambda x, y: x / y,
    "mul": lambda x, y: x * y,
    "pow": lambda x, y: x**y,
}
BINARY = {"atan2", "div", "mul", "pow", "powf"}
# These overflow, or become constant, long before their arguments are large.
GROWING = {"cosh", "erf", "erfc", "exp", "exp2", "expm1", "pow", "powf", "sinh", "tanh"}
# So do these, along the imaginary axis.
GROWING_IF_COMPLEX = {"cos", "sin", "tan"}


def draw(kind, zone, is_growing):
    """A number of that type: ordinary, small, tiny, huge, or anywhere."""
    digits, low, high = kind
    high = 6 if is_growing else high
    zones = [(-2, 1), (-digits - 2, -3), (low - digits + 1, low + 1), (high - 1, high), (low, high)]
    exponent = random.randint(*zones[zone % len(zones)])
    unit = max(exponent, low) - digits + 1
    whole = random.randrange(1 << (exponent - unit), 2 << (exponent - unit))
    return random.choice([-1, 1]) * math.ldexp(whole, unit)


def rows(dialect, functions, kinds, count):
    parts = 2 if dialect == "complex" else 1
    for name, function in functions.items():
        is_growing = name in GROWING or (parts == 2 and name in GROWING_IF_COMPLEX)
        for kind in kinds:
            zone = made = 0
            while made < count:
                width = parts * (2 if name in BINARY else 1)
                floats = [draw(kind, zone, is_growing) for _ in range(width)]
                zone += 1
                numbers = [mp.mpc(*floats[i : i + 2]) for i in range(0, width, 2)]
                result = mp.mpc(function(*(numbers if parts == 2 else map(mp.mpf, floats))))
                is_outside_domain = parts == 1 and result.imag != 0
                overflows_midway = name == "mul" and abs(result) >= 2 ** kind[2]
                if not (is_outside_domain or overflows_midway):
                    made += 1
                    expected = [float(result.real), float(result.imag)][:parts]
                    print(f"{dialect}.{name}", *floats, "=", *expected)


random.seed(1)
rows("math", REAL, [F64], 15)
rows("math", ERROR, [F16, BF16, F32, F64], 10)
rows("complex", COMPLEX, [F16, BF16, F32, F64], 10)
