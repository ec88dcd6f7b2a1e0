"""Sets of up to 64 things as the bits of one word."""

from typing import Any

import numpy as np
from numba.extending import intrinsic

from tabgauge.core.inputs import Ints
from tabgauge.models.compiled.jit import inner

WORD = 64
NONE, ONE = np.uint64(0), np.uint64(1)


def _count_bits(_: Any, bits: Any) -> Any:
    """By the processor's own instruction."""
    return bits(bits), lambda context, builder, signature, args: builder.ctpop(args[0])


count_bits: Any = intrinsic(_count_bits)


@inner
def lowest_bit(bits: np.uint64) -> np.uint64:
    return count_bits((bits - ONE) & ~bits)


@inner
def first_bits(count: int) -> np.uint64:
    return ~NONE >> np.uint64(WORD - count)


@inner
def bit(is_set: Any, place: int) -> np.uint64:
    return np.uint64(is_set) << np.uint64(place)


@inner
def append(found: Ints, chosen: np.uint64, queue: Ints, end: int) -> int:
    """Copy the chosen entries to the queue, and return its new end.

    Choosing first and copying later is twice as fast as one loop, in which each step would wait
    to learn where the last one wrote.
    """
    while chosen:
        queue[np.uint64(end)] = found[lowest_bit(chosen)]
        chosen &= chosen - ONE
        end += 1
    return end
