"""A run saved in any format, by formats/make.py, must load and predict as it did."""

import dataclasses
import inspect
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter

import tabgauge
from tabgauge.core.learner import Model
from tabgauge.core.stored import Stored, find_all
from tabgauge.models import CATALOGUE
from tabgauge.models.candidate import Function
from tabgauge.study.result import FORMAT, Result

FOLDER = Path(__file__).parent / "formats"
# The first works in memory only; the second is a comparison in the report, and never ships.
NEVER_SAVED = {"ForeignFunction", "GradeVotes"}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The run folders of each format."""
    folder = tmp_path_factory.mktemp("formats")
    for number in range(1, FORMAT + 1):
        with zipfile.ZipFile(FOLDER / f"{number}.zip") as archive:
            archive.extractall(folder / str(number))
    return {int(own.name): sorted(own.iterdir()) for own in folder.iterdir()}


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_saved_runs_load_and_predict_the_same(runs, number):
    assert runs[number]
    for folder in runs[number]:
        run, expected = tabgauge.load(folder), pd.read_csv(folder / "expected.csv")
        predicted = run.predict(folder / "new.csv", 0.5, quantiles=[0.25]).reset_index(drop=True)
        assert run.result.format == number
        assert len(run.predictions) == sum(part.scored_rows for part in run.parts.values())
        assert expected.prediction.nunique() > 1
        # Networks compute in single precision, which varies in its last digits between machines.
        pd.testing.assert_frame_equal(
            predicted[expected.columns], expected, check_dtype=False, rtol=1e-4, obj=folder.name
        )


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_saved_runs_still_explain_and_report(runs, number):
    for folder in (
        own for own in runs[number] if own.name in ("wrapped", "mixture", "mlp-quantile")
    ):
        run, expected = tabgauge.load(folder), pd.read_csv(folder / "expected.csv")
        summed = run.explain(folder / "new.csv").sum(axis=1)
        assert summed.tolist() == pytest.approx(expected.prediction.tolist(), rel=1e-4)
        assert all(f"{part.rows:,}" in run.report() for part in run.parts.values())


def test_the_current_fixture_holds_every_kind_of_model(runs):
    loaded = [tabgauge.load(folder) for folder in runs[FORMAT]]
    held = {type(part) for run in loaded for part in find_all(run.predictor, Stored)}
    kinds = {
        kind
        for name, kind in Stored._classes.items()
        if issubclass(kind, Model | Function) and kind.__module__.startswith("tabgauge.")
        if name not in NEVER_SAVED and not inspect.isabstract(kind) and not kind.__subclasses__()
    }
    assert kinds <= held
    shipped = {name for run in loaded for part in run.parts.values() for name in part.candidates}
    assert CATALOGUE.keys() <= shipped


def dataclasses_in(value):
    if dataclasses.is_dataclass(value):
        yield type(value).__name__
        value = vars(value)
    if isinstance(value, dict | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from dataclasses_in(item)


def test_the_current_fixture_holds_every_part_of_a_result(runs):
    held = {name for own in runs[FORMAT] for name in dataclasses_in(tabgauge.load(own).result)}
    assert TypeAdapter(Result).json_schema()["$defs"].keys() - held == set()


def test_no_stored_field_has_changed_under_the_same_format(runs, tmp_path):
    """An earlier release would take a folder with a new field for a damaged one."""

    def written(folder):
        with np.load(folder / "model.npz") as arrays:
            return arrays["structure"].tobytes(), json.loads((folder / "result.json").read_bytes())

    for folder in runs[FORMAT]:
        tabgauge.load(folder).save(tmp_path)
        assert written(tmp_path) == written(folder), f"{folder.name} differs: raise FORMAT"
