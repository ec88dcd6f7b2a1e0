"""How each network trained, and how far its own uncertainty can be trusted. Nothing is refitted."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from tabgauge.analysis.scores import blend_of
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats
from tabgauge.core.learner import Model
from tabgauge.core.stored import find_all
from tabgauge.evaluation.evaluate import Evaluation
from tabgauge.models.neural.fitted import Curve, NetworkModel
from tabgauge.steps.intervals import Calibrated
from tabgauge.steps.portfolio import UNTUNED
from tabgauge.steps.transform import exponential_around, grow

MOST_MASKED_ROWS = 2_000


@dataclass(frozen=True)
class Reach:
    coverage: float
    width: float


@dataclass(frozen=True, kw_only=True)
class NetworkSummary:
    """Scores are of the outer held-out rows, in the target's units."""

    architecture: str
    head: str
    loss: str
    """What the curve measures: squared, absolute, huber, pinball or nll."""
    curve: Curve
    """On the inner folds of the shipped model or, if it is not part of that, of the last fold's."""
    best_epochs: tuple[int, ...]
    """Per outer fold."""
    rmse: float
    seed_rmse: tuple[float, ...]
    """Of each member alone. Members differ only in their seed."""
    seed_spread: float | None
    """The standard deviation of those, if there are several."""
    nll: float | None = None
    level: float | None = None
    """What the raw and the calibrated interval both claim to cover."""
    raw: Reach | None = None
    calibrated: Reach | None = None
    """Only where the network was the whole model in every fold, and the bounds are finite."""
    crossing_rate: float | None = None
    masks: dict[str, tuple[float, ...]] | None = None
    """Per column, TabNet's mean mask at each step; the most used column first."""


@dataclass(frozen=True, eq=False)
class _Fold:
    """One outer fold's network, and the rows that it never saw."""

    name: str
    whole: Model
    network: NetworkModel
    rows: Dataset

    def measure(self) -> dict[str, Floats]:
        """Per row, whatever the head allows."""
        head, inputs, actual = self.network.head, self.rows.inputs, self.rows.target
        members = self.network.outputs(inputs)[:, :, 0]
        out = head.pooled(members)
        # The candidate as it was scored, which is back in the target's units after a logarithm.
        forecast = self.whole.rivals()[self.name].forecast(inputs)
        logged = exponential_around(self.network, self.whole) is not None
        strays = (head.middle(members) - head.middle(out)).T
        value = forecast.value[:, None]
        seeds = value * grow(strays) if logged else value + strays
        found = {"squares": (np.hstack([value, seeds]) - actual[:, None]) ** 2}
        if head.kind == "gaussian":
            learned = np.log(actual) if logged else actual
            found["nll"] = head.losses(out[:, None], learned[:, None], 0.0, np) + logged * learned
        if head.kind == "quantile":
            found["crossed"] = np.any(np.diff(out, axis=1) < 0, axis=1).astype(float)
        if forecast.band is not None:
            found["raw"] = _covered_and_width(forecast.band.clip(*self.whole.limits), actual)
            if isinstance(self.whole, Calibrated) and [*blend_of(self.whole).weights] == [
                self.name
            ]:
                bounds = self.whole.outlook(inputs, forecast).interval(head.band_coverage)
                found["calibrated"] = _covered_and_width(bounds, actual)
        return found


def describe_networks(evaluation: Evaluation, shipped: Model) -> dict[str, NetworkSummary]:
    """By candidate, for each network that was fitted in every fold."""
    per_fold = [_networks(model) for model in evaluation.models]
    summaries = {}
    for name in per_fold[0]:
        if all(name in networks for networks in per_fold):
            folds = [
                _Fold(name, model, networks[name], evaluation.data.take(fold.test))
                for model, networks, fold in zip(
                    evaluation.models, per_fold, evaluation.folds, strict=True
                )
            ]
            final = _networks(shipped).get(name, folds[-1].network)
            summaries[name] = _summary(folds, final, evaluation.scored.weight)
    return summaries


def _networks(model: Model) -> dict[str, NetworkModel]:
    found = {
        name: next(find_all(member, NetworkModel), None)
        for name, member in blend_of(model).members.items()
        if not name.endswith(UNTUNED)
    }
    return {name: network for name, network in found.items() if network}


def _summary(folds: list[_Fold], final: NetworkModel, weight: Floats) -> NetworkSummary:
    measured = [fold.measure() for fold in folds]
    # Errors count by weight; intervals by row, which is how they are calibrated.
    weights = dict.fromkeys(("squares", "nll"), weight)
    means = {
        key: np.average(np.concatenate([each[key] for each in measured]), 0, weights.get(key))
        for key in measured[0]
        if all(key in each for each in measured)
    }
    rmse, *seeds = np.sqrt(means.pop("squares")).tolist()
    finite = {key: mean.tolist() for key, mean in means.items() if np.isfinite(mean).all()}
    head, architecture = final.head, final.function.network.name
    return NetworkSummary(
        architecture=architecture,
        head=head.kind,
        loss={"point": head.loss, "quantile": "pinball", "gaussian": "nll"}[head.kind],
        curve=final.curve,
        best_epochs=tuple(fold.network.curve.best_epoch for fold in folds),
        rmse=rmse,
        seed_rmse=tuple(seeds),
        seed_spread=float(np.std(seeds, ddof=1)) if len(seeds) > 1 else None,
        nll=finite.get("nll"),
        level=None if head.kind == "point" else head.band_coverage,
        raw=Reach(*finite["raw"]) if "raw" in finite else None,
        calibrated=Reach(*finite["calibrated"]) if "calibrated" in finite else None,
        crossing_rate=finite.get("crossed"),
        masks=_masks(folds) if architecture == "tabnet" else None,
    )


def _covered_and_width(bounds: Floats, actual: Floats) -> Floats:
    lower, upper = bounds.T
    return np.column_stack([(lower <= actual) & (actual <= upper), upper - lower])


def _masks(folds: list[_Fold]) -> dict[str, tuple[float, ...]]:
    totals: dict[str, Floats] = defaultdict(lambda: np.zeros(1))
    for fold in folds:
        masks = fold.network.masks(fold.rows.sample(MOST_MASKED_ROWS, 0).inputs).mean(axis=0)
        for name, steps in zip(fold.network.features, masks.T, strict=True):
            totals[name] = totals[name] + steps / len(folds)
    ranked = sorted(totals, key=lambda name: -totals[name].sum())
    return {name: tuple(totals[name].tolist()) for name in ranked}
