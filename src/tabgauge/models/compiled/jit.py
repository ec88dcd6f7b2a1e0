"""How loops are compiled. The first run after an install waits for it, so it is kept lean."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])


def loop(function: F, **options: Any) -> F:
    """For a function that Python calls."""
    options["no_cfunc_wrapper"] = True
    return cast(F, njit(cache=True, nogil=True, **options)(function))


def inner(function: F, **options: bool) -> F:
    """For one that only loops call. It counts no references, and so cannot make an array."""
    return cast(F, register_jitable(_nrt=False, forceinline=True, **options)(function))
