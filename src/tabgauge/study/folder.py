"""The run folder. A reader sees one whole run, whenever a writer is stopped."""

import contextlib
import json
import os
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

import tabgauge.study.plan  # noqa: F401  It imports every class that a model may hold.
from tabgauge.core.errors import InputError
from tabgauge.core.findings import listing
from tabgauge.core.stored import dump, restore
from tabgauge.study.checkpoints import Checkpoints
from tabgauge.study.outputs import beside
from tabgauge.study.predictor import Predictor
from tabgauge.study.result import FORMAT, Result
from tabgauge.study.run import Outcome
from tabgauge.tables import Reading, read_table, write_table

MODEL, PREDICTIONS, STUDY, REPORT, RESULT = FILES = (
    "model.npz",
    "predictions.csv",
    "study.toml",
    "report.html",
    "result.json",
)
# Files are written under the first name. Renaming it to the second is what replaces a run.
WRITING, READY, WORK = ".tabgauge-writing", ".tabgauge-ready", ".tabgauge-work"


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
        if source.resolve() in [(folder / name).resolve() for name in FILES]:
            raise InputError(f"The run would overwrite {source}. Name another folder with --out.")
    if (present := [name for name in FILES if (folder / name).exists()]) and not is_run(folder):
        raise InputError(
            f"{folder} holds {listing(present)}, but no earlier run. Move that away, or name "
            "another folder with --out."
        )


def is_run(folder: Path) -> bool:
    with contextlib.suppress(OSError, ValueError, AttributeError):
        return {"format", "parts", "findings"} <= json.loads(
            _file(folder, RESULT).read_bytes()
        ).keys()
    return False


def save_run(outcome: Outcome, report: str, folder: Path) -> None:
    check_folder(folder)
    writing, was_there = folder / WRITING, folder.exists()
    _move_in(folder)
    shutil.rmtree(writing, ignore_errors=True)
    writing.mkdir(parents=True)
    try:
        dump(outcome.predictor, writing / MODEL)
        write_table(outcome.predictions, writing / PREDICTIONS)
        (writing / STUDY).write_text(outcome.result.study, "utf-8")
        (writing / REPORT).write_text(report, "utf-8")
        (writing / RESULT).write_bytes(_adapter().dump_json(outcome.result))
        for name in FILES:
            with (writing / name).open("r+b") as file:
                os.fsync(file.fileno())
    except BaseException:
        shutil.rmtree(writing if was_there else folder, ignore_errors=True)
        raise
    writing.rename(folder / READY)
    _move_in(folder)


def load_predictor(folder: Path) -> Predictor:
    with _opening(folder):
        predictor = restore(_file(folder, MODEL))
        if not isinstance(predictor, Predictor):
            raise TypeError(f"{MODEL} holds no model")
        return predictor


def load_run(folder: Path) -> Outcome:
    predictor = load_predictor(folder)
    with _opening(folder) as saved:
        result = _adapter().validate_python(saved)
        predictions = _read_predictions(_file(folder, PREDICTIONS), predictor)
        if len(predictions) != sum(part.scored_rows for part in result.parts.values()):
            raise ValueError(f"{PREDICTIONS} lacks rows")
        return Outcome(result, predictor, predictions)


def _read_predictions(file: Path, predictor: Predictor) -> pd.DataFrame:
    ours = pd.read_csv(file, encoding="utf-8-sig", float_precision="round_trip")
    names = dict(zip(ours.columns, predictor.labels, strict=False))
    # The users' own columns go through the reader, which undoes the guard against formulas.
    as_written = Reading("utf-8-sig", ",", ".", "ymd", header_row=1, missing=())
    kinds = {name: predictor.labels[label] for name, label in names.items()}
    labels = read_table(file, as_written, kinds=kinds).frame.iloc[:, : len(names)]
    return beside(labels, ours.iloc[:, len(names) :])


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
    if (folder / READY).is_dir():
        for name in FILES:
            if (folder / READY / name).exists():
                (folder / READY / name).replace(folder / name)
        (folder / READY).rmdir()


@cache
def _adapter() -> TypeAdapter[Result]:
    return TypeAdapter(Result)
