"""Rounds digits x 10**exponent to the nearest double, by the method of Eisel and Lemire."""

import cython

if not cython.compiled:
    from detscore.kernels.views import NAN, Size, Word, leading_zeros, memcpy

# Coordinates and scores never need more, and no result in this range overflows or is subnormal.
WIDEST_EXPONENT = cython.declare(cython.Py_ssize_t, 64)
# 10**exponent lies in [mantissa, mantissa + 1) x 2**shift, with the mantissa's top bit set.
MANTISSAS = cython.declare(cython.ulonglong[129])  # type: ignore[misc, valid-type]
SHIFTS = cython.declare(cython.Py_ssize_t[129])  # type: ignore[misc, valid-type]


def _tabulate_power(exponent: int) -> None:
    ten: object = 10
    power = int(ten ** abs(exponent))  # type: ignore[operator]
    length: int = power.bit_length()
    shift: int = length - 64 if exponent >= 0 else -length - 63
    mantissa = (power << 64) >> length if exponent >= 0 else (1 << -shift) // power
    MANTISSAS[exponent + WIDEST_EXPONENT] = mantissa
    SHIFTS[exponent + WIDEST_EXPONENT] = shift


for _exponent in range(-WIDEST_EXPONENT, WIDEST_EXPONENT + 1):
    _tabulate_power(_exponent)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _high_product(left: Word, right: Word) -> Word:
    """The top 64 bits of a 128-bit product, in halves because MSVC has no wider integer."""
    half: Word = 0xFFFFFFFF
    low: Word = (left & half) * (right & half)
    middle: Word = (left >> 32) * (right & half) + (low >> 32)
    other_middle: Word = (left & half) * (right >> 32) + (middle & half)
    return (left >> 32) * (right >> 32) + (middle >> 32) + (other_middle >> 32)


def nearest_double(digits: Word, exponent: Size) -> float:
    """NaN where 64 bits of the power cannot settle the rounding."""
    if digits == 0:
        return 0
    if exponent < -WIDEST_EXPONENT or exponent > WIDEST_EXPONENT:
        return NAN
    zeros: Size = leading_zeros(digits)
    product: Word = _high_product(digits << zeros, MANTISSAS[exponent + WIDEST_EXPONENT])
    dropped: Size = 10 + (product >> 63)
    one: Word = 1
    half: Word = one << (dropped - 1)
    remainder: Word = product & (2 * half - 1)
    # The true product lies in [product, product + 2), so only these two can be on either side.
    if remainder == half or remainder == half - 1:
        return NAN
    mantissa: Word = (product >> dropped) + (remainder > half)
    binary_exponent: Word = SHIFTS[exponent + WIDEST_EXPONENT] + 64 + dropped - zeros + 1074
    # The mantissa's leading one, or its carry, adds itself to the exponent field.
    bits: Word = (binary_exponent << 52) + mantissa
    value: float = 0
    memcpy(cython.address(value), cython.address(bits), 8)
    return value
