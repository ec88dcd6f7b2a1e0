"""The main job."""

import io
from pathlib import Path
from typing import Any

from tabgauge.api.progress import progress_display
from tabgauge.api.run import Run
from tabgauge.core.errors import InputError
from tabgauge.core.paths import expanded
from tabgauge.core.stored import dump
from tabgauge.study.checkpoints import Checkpoints
from tabgauge.study.folder import check_folder, checkpoints_in, removed_on_failure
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
    if settled.out is None:
        return _run(settled, None, progress)
    folder = expanded(settled.out)
    check_folder(folder, settled.files())
    # A candidate that cannot be saved is refused now, not after the training.
    dump(settled.models, io.BytesIO())
    checkpoints = checkpoints_in(folder)
    is_resumed = checkpoints.folder.exists()
    with removed_on_failure(folder):
        try:
            run = _run(settled, checkpoints, progress)
        except InputError:
            # The same call would fail again, so only an earlier call's work is worth keeping.
            if not is_resumed:
                checkpoints.clear()
            raise
    run.save(folder)
    checkpoints.clear()
    return run


def _run(study: Study, checkpoints: Checkpoints | None, progress: bool | None) -> Run:
    with progress_display(progress) as show:
        return Run(run_study(study, checkpoints, show))
