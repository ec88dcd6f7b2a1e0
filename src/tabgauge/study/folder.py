"""The run folder. A reader sees one whole run, whenever a writer is stopped."""

import contextlib
import json
import os
import re
import shutil
import uuid
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pydantic import TypeAdapter

import tabgauge.study.plan  # noqa: F401  It imports every class that a model may hold.
from tabgauge.core.errors import InputError
from tabgauge.core.findings import listing
from tabgauge.core.paths import expanded
from tabgauge.core.stored import dump, restore
from tabgauge.study.checkpoints import Checkpoints
from tabgauge.study.predictor import Predictor
from tabgauge.study.result import FORMAT, Result
from tabgauge.tables import locate, match_columns, write_table
from tabgauge.tables.names import legible

MODEL, PREDICTIONS, STUDY, REPORT, RESULT = FILES = (
    "model.npz",
    "predictions.csv",
    "study.toml",
    "report.html",
    "result.json",
)
# Files are written under the first name. Renaming it to the second is what replaces a run.
WRITING, READY, WORK = ".tabgauge-writing", ".tabgauge-ready", ".tabgauge-work"
# Inside the model's zip. The CSV is never read back, since a spreadsheet that saves it alters it.
EXACT_PREDICTIONS = "predictions.parquet"


@dataclass(frozen=True, eq=False)
class Outcome:
    result: Result
    predictor: Predictor
    predictions: pd.DataFrame
    """Each scored row's held-out prediction."""


def default_folder(table: str, target: str) -> Path:
    """TABLE_run, unless that would replace the run of another target."""
    file, sheet = locate(table) if table else (Path(), None)
    stem = "_".join(filter(None, (file.stem, sheet))).replace("#", "_")
    earlier = saved_result(Path(f"{stem}_run"))
    if earlier and not match_columns([target], [str(earlier.get("target"))]):
        stem += "_" + "_".join(re.findall(r"\w+", target))[:40]
    return Path(f"{stem}_run")


def checkpoints_in(folder: Path) -> Checkpoints:
    return Checkpoints(folder / WORK)


def check_folder(folder: Path, sources: Sequence[Path] = ()) -> None:
    """Refuse a folder that cannot be written, or where a file of the user's would be replaced."""
    nearest = next(
        path for path in (folder, *folder.absolute().parents) if os.access(path, os.F_OK)
    )
    if not nearest.is_dir():
        raise InputError(f"The run folder cannot be {folder}, because {nearest} is a file.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"{nearest} is read-only. Name another run folder with --out.")
    for source in sources:
        if expanded(source).resolve() in [(folder / name).resolve() for name in FILES]:
            raise InputError(f"The run would overwrite {source}. Name another folder with --out.")
    present = [name for name in FILES if (folder / name).exists()]
    if present and saved_result(folder) is None:
        raise InputError(
            f"{folder} holds {listing(present)}, but no earlier run. Move that away, or name "
            "another folder with --out."
        )


def saved_result(folder: Path) -> dict[str, Any] | None:
    """The content of result.json, if the folder holds a run."""
    with contextlib.suppress(OSError, ValueError, AttributeError):
        saved = json.loads(_file(folder, RESULT).read_bytes())
        if {"format", "parts", "findings"} <= saved.keys():
            return dict(saved)
    return None


def save_run(outcome: Outcome, report: str, folder: Path) -> None:
    folder = expanded(folder)
    check_folder(folder)
    _move_in(folder)
    for abandoned in folder.glob(f"{WRITING}-*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    # A name of its own, so that two writers can never mix their files.
    writing = folder / f"{WRITING}-{uuid.uuid4().hex}"
    with removed_on_failure(folder):
        writing.mkdir(parents=True)
        try:
            _write(outcome, report, writing)
            writing.rename(folder / READY)
        finally:
            shutil.rmtree(writing, ignore_errors=True)
    _move_in(folder)


@contextlib.contextmanager
def removed_on_failure(folder: Path) -> Iterator[None]:
    """After a failure, takes away the folders that were made on the way to this one, if empty."""
    absent = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        yield
    except BaseException:
        for path in absent:
            with contextlib.suppress(OSError):
                path.rmdir()
        raise


def _write(outcome: Outcome, report: str, writing: Path) -> None:
    result = outcome.result
    # A run that was loaded from an earlier format is written in this one.
    result = replace(
        result, format=FORMAT, table=legible(result.table), study=legible(result.study)
    )
    dump(outcome.predictor, writing / MODEL)
    with zipfile.ZipFile(writing / MODEL, "a") as archive:
        archive.writestr(EXACT_PREDICTIONS, outcome.predictions.to_parquet())
    write_table(outcome.predictions, writing / PREDICTIONS)
    (writing / STUDY).write_text(result.study, "utf-8")
    (writing / REPORT).write_text(legible(report), "utf-8")
    (writing / RESULT).write_bytes(_adapter().dump_json(result))
    for name in FILES:
        with (writing / name).open("r+b") as file:
            os.fsync(file.fileno())


def load_predictor(folder: Path) -> Predictor:
    folder = expanded(folder)
    with _opening(folder):
        predictor = restore(_file(folder, MODEL))
        if not isinstance(predictor, Predictor):
            raise TypeError(f"{MODEL} holds no model")
        return predictor


def load_run(folder: Path) -> Outcome:
    from pyarrow import parquet

    folder = expanded(folder)
    predictor = load_predictor(folder)
    with _opening(folder) as saved:
        result = _adapter().validate_python(saved)
        with zipfile.ZipFile(_file(folder, MODEL)) as archive:
            exact = parquet.ParquetFile(pa.BufferReader(archive.read(EXACT_PREDICTIONS)))
        predictions = exact.read(use_threads=False).to_pandas(use_threads=False)
        return Outcome(result, predictor, predictions)


@contextlib.contextmanager
def _opening(folder: Path) -> Iterator[Any]:
    """Gives the saved result, once its format is known to be one that this release reads."""
    if not os.access(_file(folder, RESULT), os.F_OK):
        raise InputError(f"{folder} is not a run folder: it has no {RESULT}. Make one with fit.")
    try:
        saved = json.loads(_file(folder, RESULT).read_bytes())
        if saved["format"] > FORMAT:
            raise InputError(
                f"{folder} was saved in format {saved['format']}, but this tabgauge reads up to "
                f"format {FORMAT}. Upgrade tabgauge."
            )
        yield saved
    except InputError:
        raise
    except PermissionError as error:
        raise InputError(f"{error.filename} may not be read. Check its permissions.") from None
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        EOFError,
        zipfile.BadZipFile,
        zlib.error,
    ) as error:
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
        raise InputError(
            f"The run in {folder} is damaged ({cause}). Restore it or fit again."
        ) from None


def _file(folder: Path, name: str) -> Path:
    waiting = folder / READY / name
    return waiting if os.access(waiting, os.F_OK) else folder / name


def _move_in(folder: Path) -> None:
    if not (folder / READY).is_dir():
        return
    for name in FILES:
        try:
            if (folder / READY / name).exists():
                (folder / READY / name).replace(folder / name)
        except PermissionError:
            # On Windows, Excel locks the file that it shows.
            raise InputError(
                f"{folder / name} could not be replaced. Close it in any other program, and save "
                "or fit again."
            ) from None
    (folder / READY).rmdir()


@cache
def _adapter() -> TypeAdapter[Result]:
    return TypeAdapter(Result)
