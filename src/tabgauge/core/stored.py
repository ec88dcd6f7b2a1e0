"""Objects as JSON and plain arrays in one zip file. Loading runs no code from the file."""

import dataclasses
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, ClassVar, TypeVar, cast

import numpy as np
from scipy import sparse

from tabgauge.core.errors import InputError

T = TypeVar("T")


class Stored:
    """A dataclass whose fields are JSON values, arrays, tuples, dicts or other stored objects.

    The names of the class and its fields are part of the run format. Only classes that are
    already imported can be loaded, so keep them in modules that import no heavy library.
    """

    _classes: ClassVar[dict[str, type]] = {}

    def __init_subclass__(cls) -> None:
        # A user's own class is never saved, so no file may name it.
        if not cls.__module__.startswith("tabgauge."):
            return
        if Stored._classes.setdefault(cls.__name__, cls).__module__ != cls.__module__:
            raise TypeError(f"Stored classes need distinct names, but two are {cls.__name__}.")


def dump(value: object, file: Path | IO[bytes], compress: bool = True) -> None:
    arrays: dict[str, Any] = {}
    structure = json.dumps(_flatten(value, arrays)).encode()
    save = np.savez_compressed if compress else np.savez
    save(file, allow_pickle=False, structure=np.frombuffer(structure, np.uint8), **arrays)


def restore(file: Path | IO[bytes]) -> Any:
    with np.load(file, allow_pickle=False) as arrays:
        return _rebuild(json.loads(arrays["structure"].tobytes()), arrays)


def find_all(value: object, kind: Callable[..., T]) -> Iterator[T]:
    """Every object of this class, abstract or not, inside a stored object, outermost first."""
    if isinstance(value, cast(type[T], kind)):
        yield value
    if isinstance(value, Stored):
        value = _fields(value)
    if isinstance(value, dict):
        value = tuple(value.values())
    if isinstance(value, tuple | list):
        for item in value:
            if not isinstance(item, str | float | int):
                yield from find_all(item, kind)


def _fields(value: Any) -> dict[str, Any]:
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _flatten(value: object, arrays: dict[str, Any]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, np.ndarray):
        key = f"array{len(arrays)}"
        arrays[key] = value
        return {"array": key}
    if isinstance(value, sparse.csr_array):
        return {
            "sparse": _flatten(((value.data, value.indices, value.indptr), value.shape), arrays)
        }
    if isinstance(value, tuple | list):
        return [_flatten(item, arrays) for item in value]
    if isinstance(value, dict):
        return {"items": [_flatten(pair, arrays) for pair in value.items()]}
    if isinstance(value, Stored) and type(value).__module__.startswith("tabgauge."):
        fields = {name: _flatten(item, arrays) for name, item in _fields(value).items()}
        return {"class": type(value).__name__, "fields": fields}
    raise InputError(
        f"{type(value).__name__} works in memory but cannot be saved, because a run folder holds "
        "no pickle. Fit again without it to get a run that can be saved."
    )


def _rebuild(value: Any, arrays: Any) -> Any:
    if isinstance(value, list):
        return tuple(_rebuild(item, arrays) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    if "sparse" in value:
        return sparse.csr_array(*_rebuild(value["sparse"], arrays))
    if "items" in value:
        return dict(_rebuild(value["items"], arrays))
    fields = {name: _rebuild(item, arrays) for name, item in value["fields"].items()}
    return Stored._classes[value["class"]](**fields)
