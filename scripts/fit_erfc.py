"""Prints the coefficients of erfc in src/kernels/math-inl.hpp. Needs mpmath."""

import mpmath  # type: ignore[import-untyped,import-not-found,unused-ignore]


def scaled_erfc(t: mpmath.mpf) -> mpmath.mpf:
    """(x + 2) exp(x^2) erfc(x), where t = (x - 2) / (x + 2)."""
    x = 2 * (1 + t) / (1 - t)
    return (x + 2) * mpmath.exp(x * x) * mpmath.erfc(x)


def main() -> None:
    mpmath.mp.dps = 40
    # Beyond the largest x, erfc rounds to zero.
    for name, largest, terms, digits in (("float", 11, 11, 9), ("double", 28, 25, 17)):
        interval = [-1, mpmath.mpf(largest - 2) / (largest + 2)]
        fit, error = mpmath.chebyfit(scaled_erfc, interval, terms, error=True)
        print(f"{name}, error {mpmath.nstr(error, 2)}:")
        print(", ".join(mpmath.nstr(value, digits) for value in reversed(fit)))


if __name__ == "__main__":
    main()
