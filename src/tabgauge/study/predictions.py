"""Predictions, intervals, grades, warnings and contributions for new rows."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real

import numpy as np
import pandas as pd

from tabgauge.analysis.explain.shapley import ROWS_PER_POOL, shap_values
from tabgauge.analysis.scores import blend_of
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats, Ints
from tabgauge.core.stored import find_all
from tabgauge.models.neural.fitted import NetworkModel
from tabgauge.steps.intervals import rows_needed
from tabgauge.steps.transform import exponential_around, grow
from tabgauge.study.outputs import apart
from tabgauge.study.predictor import Predictor, Routed
from tabgauge.study.rows import Rows

Messages = list[tuple[Ints, Sequence[str]]]


@dataclass(frozen=True)
class Request:
    coverage: float
    quantiles: tuple[float, ...] = ()
    raw: bool = False
    """A network's own interval and quantiles, without calibration."""

    def __post_init__(self) -> None:
        for level in (self.coverage, *self.quantiles):
            # Nearer to an end, the rank of a bound is lost in rounding.
            if not (isinstance(level, Real) and 1e-9 < level < 1 - 1e-9):
                raise InputError(
                    f"A coverage or quantile is a number between 0 and 1, but one is {level!r}."
                )

    @property
    def level(self) -> float:
        """The most extreme bound that is asked for."""
        return max([self.coverage, *(max(q, 1 - q) for q in self.quantiles)])


def predict_rows(
    predictor: Predictor, rows: Rows, request: Request, routes: list[Routed] | None = None
) -> pd.DataFrame:
    count, say = len(rows.frame), predictor.say
    grading = next(iter(predictor.parts.values())).model.grading
    thresholds = grading.thresholds if grading else ()
    value, quantiles = np.zeros(count), np.zeros((count, len(request.quantiles)))
    lower, upper = np.full(count, np.inf), np.full(count, -np.inf)
    grade, chances = np.zeros(count, dtype=int), np.zeros((count, len(thresholds) + 1))
    nearest, distance = np.full(count, "", dtype=object), np.full(count, np.inf)
    messages: Messages = []
    for route in predictor.route(rows) if routes is None else routes:
        at, share, model = route.at, route.share, route.part.model
        outlook = model.outlook(route.inputs)
        if request.raw:
            interval, levels = _raw(route, request)
        else:
            interval = outlook.interval(request.coverage)
            levels = np.reshape([outlook.quantile(q) for q in request.quantiles], (-1, len(at))).T
        value[at] += share * outlook.value
        quantiles[at] += share[:, None] * levels
        # A pooled interval spans those of all the families in the pool.
        lower[at] = np.minimum(lower[at], interval[:, 0])
        upper[at] = np.maximum(upper[at], interval[:, 1])
        if model.grading:
            grade[at] = model.grading.given(outlook.value)
            chances[at] += share[:, None] * outlook.grade_chances(thresholds)
        messages += [(at[own], texts) for own, texts in _warnings(predictor, route, rows, request)]
        if (book := route.part.book) is not None and rows.amounts is not None:
            amounts = rows.amounts.take(at)
            ids, distances = (column[:, 0] for column in book.nearest(amounts, 1))
            messages.append((at, book.warnings(amounts, distances, say).tolist()))
            nearest[at] = np.where(distances < distance[at], ids, nearest[at])
            distance[at] = np.minimum(distance[at], distances)

    if len(unknown := predictor.unknown_families(rows)):
        given = rows.frame[predictor.by].iloc[unknown].fillna("")
        pooled = say(" has no model; pooled prediction", ": 모델이 없어 여러 제품군의 예측을 합침")
        messages.insert(0, (unknown, [f"{predictor.by} '{name}'{pooled}" for name in given]))
    columns: dict[str, np.ndarray] = {"prediction": value, "lower": lower, "upper": upper}
    if grading:
        fixed = grading.true(value)
        grade[unknown] = fixed[unknown]
        differs = np.flatnonzero(grade != fixed)
        text = say("the fixed cuts would give grade {}", "고정 경계값으로는 {}등급")
        messages.append((differs, [text.format(g) for g in fixed[differs]]))
        columns |= {"grade": grade} | {f"p_grade_{g}": p for g, p in enumerate(chances.T)}
    columns |= {f"q{q:.12g}": v for q, v in zip(request.quantiles, quantiles.T, strict=True)}
    if rows.amounts is not None:
        columns |= {"nearest": nearest, "distance": distance.round(4)}
    return pd.DataFrame(columns | {"warnings": _joined(count, messages, rows.warnings)})


def nearest_rows(predictor: Predictor, rows: Rows, count: int) -> pd.DataFrame:
    """For each row in turn, the `count` known recipes of its family that are most like it."""
    if rows.amounts is None:
        raise InputError("Nearest recipes need a run that was fitted with --recipes or --mixture.")
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"The count of nearest recipes is a whole number from 1; got {count!r}.")
    everywhere = np.ones((len(rows.frame), len(predictor.parts)))
    shares = predictor.shares(rows) if predictor.by in rows.frame else everywhere
    found = []
    for part, share in zip(predictor.parts.values(), shares.T, strict=True):
        if (book := part.book) is None or not len(at := np.flatnonzero(share)):
            continue
        known, distances = book.nearest_rows(rows.amounts.take(at), count)
        columns = {
            "row": np.repeat(at, known.shape[1]),
            "nearest": np.array(book.ids)[known.ravel()],
            "distance": distances.ravel().round(4),
            "measured": book.target[known.ravel()],
        }
        found.append(pd.DataFrame(columns))
    ranked = pd.concat(found).sort_values(["row", "distance"], kind="stable")
    return ranked.groupby("row").head(count).set_index("row")


def explain_rows(predictor: Predictor, rows: Rows) -> pd.DataFrame:
    routes, names = predictor.route(rows), predictor.features
    position = {name: 1 + at for at, name in enumerate(names)}
    table = np.zeros((len(rows.frame), 1 + len(names)))
    for route in routes:
        base, values = _contributions(route, predictor.seed)
        table[route.at, 0] += route.share * base
        places = np.array([position[name] for name in route.inputs.names], dtype=np.int64)
        table[np.ix_(route.at, places)] += route.share[:, None] * values
    return pd.DataFrame(table, columns=["base", *apart(names, ["base"])], copy=False)


def _contributions(route: Routed, seed: int) -> tuple[float, Floats]:
    """Rows are explained a pool at a time in any case, so the cores change no value."""
    explain = partial(shap_values, route.part.model, background=route.part.background, seed=seed)
    if len(route.at) <= ROWS_PER_POOL:
        return explain(route.inputs)

    import joblib
    from threadpoolctl import threadpool_limits

    starts = range(0, len(route.at), ROWS_PER_POOL)
    pools = (route.inputs.take(slice(start, start + ROWS_PER_POOL)) for start in starts)
    with threadpool_limits(1), ThreadPoolExecutor(joblib.cpu_count()) as threads:
        bases, values = zip(*threads.map(explain, pools), strict=True)
    return bases[0], np.concatenate(values)


def _raw(route: Routed, request: Request) -> tuple[Floats, Floats]:
    model = route.part.model
    members = [blend_of(model).members[name] for name in blend_of(model).weights]
    network = next(find_all(members, NetworkModel), None)
    if network is None or model.spread is not None:
        raise InputError(
            "--raw needs a run whose model is one network with a quantile or Gaussian head."
        )
    interval = network.raw_interval(route.inputs, request.coverage)
    levels = network.raw_quantiles(route.inputs, request.quantiles)
    if log := exponential_around(network, model):
        interval, levels = log.factor * grow(interval), log.factor * grow(levels)
    return interval.clip(*model.limits), levels.clip(*model.limits)


def _warnings(predictor: Predictor, route: Routed, rows: Rows, request: Request) -> Messages:
    part, everyone, say = route.part, np.arange(len(route.at)), predictor.say
    messages: Messages = list(part.familiar.warnings(route.inputs, rows.frame, route.at, say))
    level = request.level
    if not request.raw and (have := len(part.model.scores)) < (needed := rows_needed(level)):
        text = say(
            f"a finite {level:g} bound needs {needed} calibration rows; there are {have}",
            f"{level:g} 수준의 유한한 구간에는 보정용 행 {needed}개가 필요(현재 {have}개)",
        )
        messages.append((everyone, [text] * len(everyone)))
    return messages


def _joined(count: int, messages: Messages, first: np.ndarray | None) -> np.ndarray:
    joined = np.full(count, "", dtype=object) if first is None else first.astype(object)
    for at, texts in messages:
        for row, text in zip(at.tolist(), texts, strict=True):
            if text and text not in joined[row]:
                joined[row] += f"; {text}" if joined[row] else text
    return joined
