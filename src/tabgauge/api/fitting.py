"""The main job."""

from pathlib import Path
from typing import Any

from tabgauge.api.progress import progress_display
from tabgauge.api.run import Run
from tabgauge.study.folder import check_folder, checkpoints_in
from tabgauge.study.options import Study
from tabgauge.study.run import run_study
from tabgauge.tables import Source


def fit(
    table: Source | None = None,
    target: str | None = None,
    *,
    study: str | Path | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Run:
    """Score the whole procedure on held-out rows, then train and explain the model that ships.

    `table` is a path, or a pandas or polars frame. `options` are those of `tabgauge fit`, and
    override a `study` file's. With `out`, the run is saved there, and the same call after an
    interruption goes on where it stopped. Progress shows in terminals and notebooks by default.
    """
    settled = Study.of({"table": table, "target": target, **options}, study)
    checkpoints = None
    if settled.out is not None:
        check_folder(settled.out, settled.files())
        checkpoints = checkpoints_in(settled.out)
    with progress_display(progress) as show:
        run = Run(run_study(settled, checkpoints, show))
    if settled.out is not None:
        run.save(settled.out)
        checkpoints_in(settled.out).clear()
    return run
