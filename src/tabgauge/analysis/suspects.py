"""Columns that name a row or give its target away. No model is needed to find them."""

import re

import numpy as np
import pandas as pd

from tabgauge.analysis.cuts import Cuts
from tabgauge.analysis.designs import is_balanced, is_crossed, is_factor, is_series
from tabgauge.analysis.pairs import exact_pairs
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats

MOST_ROWS = 20_000
FEWEST_ROWS = 20
# A column is said to follow the target only if chance would do so less often than this.
CHANCE = 1e-7
STAND_IN_R2 = 0.95
# For a column that calls itself a verdict, and for all of a table's that are only pointed out.
WEAK_CHANCE = 0.01
# Levels count as cut from the target only if a cause would have put this many rows across their
# limits. On a short table this share of the rows is enough: it is that of an evenly spread target.
FEWEST_CROSSINGS, FEWEST_CROSSINGS_SHARE = 3, 0.04
# A column that calls itself a verdict is believed unless its levels lie far apart.
FEWEST_VERDICT_CROSSINGS = 0.05
_VERDICT = re.compile(
    r"(?i:pass(ed)?|fail(ed)?|n?ok|ng|reject(ed)?|accept(ed)?|(in|out of|off)[ -]spec)"
    r"|불?합격|부?적합|양품|불량"
)


def is_identifier(column: pd.Series) -> bool:
    """Unique text, or a running number."""
    if column.dtype.kind == "M":
        return False
    if column.dtype.kind != "f":
        return (
            column.count() >= max(len(column) / 2, 5) and column.nunique() >= 0.95 * column.count()
        )
    values = column.dropna().to_numpy()
    if len(values) < max(8, 0.9 * len(column)) or not (values == np.round(values)).all():
        return False
    steps, in_file = np.diff(np.sort(values)), np.diff(values)
    in_order = (in_file > 0).all() or (in_file < 0).all()
    return bool(np.mean(steps == 0) <= 0.05 and np.mean(steps == 1) >= (0.5 if in_order else 0.85))


def is_computed_from(column: pd.Series, target: Floats) -> bool:
    """Whether the column is a function of the target, or a grade of it with a few overrides."""
    every = -(-len(target) // MOST_ROWS)
    is_text = column.dtype.kind != "f"
    values, levels = column.iloc[::every].to_numpy(), np.empty(0)
    if is_text:
        codes, levels = pd.factorize(values)
        values = np.where(codes < 0, np.nan, codes)
    has = ~np.isnan(values)
    values, target = values[has], target[::every][has]
    if len(values) < 8 or np.ptp(values) == 0 or np.ptp(target) == 0:
        return False
    cuts = Cuts.of(values, target)
    if _follows(values, target, is_text, cuts):
        return True
    if cuts is None:
        return False
    if cuts.chance < WEAK_CHANCE and any(_VERDICT.fullmatch(str(level)) for level in levels):
        return bool(cuts.misses) or _crossings(values, target) >= FEWEST_VERDICT_CROSSINGS
    return cuts.chance < CHANCE and cuts.are_sharp and not cuts.lie_in_valleys


def _crossings(values: Floats, target: Floats) -> float:
    """How many rows a cause would put into a neighbouring level's range, by normal scatter."""
    from scipy.special import ndtr

    order = np.argsort(target)
    ranges = np.split(target[order], np.flatnonzero(np.diff(values[order])) + 1)
    sizes, means, variances = np.array([(len(own), own.mean(), own.var()) for own in ranges]).T
    # A rounded target hides the scatter within one of its steps.
    spreads = np.sqrt(variances + np.diff(np.unique(target)).min() ** 2 / 12)
    return float((sizes[1:] + sizes[:-1]) @ ndtr(-np.diff(means) / (spreads[1:] + spreads[:-1])))


def _follows(values: Floats, target: Floats, is_text: bool, cuts: Cuts | None) -> bool:
    """Whether the values rise or fall with the target, or are a deviation or a grade of it."""
    from scipy.special import gammaln

    if is_text:
        values = pd.Series(target).groupby(values).transform("mean").to_numpy()
        if np.ptp(values) == 0:
            return False
    elif (correlation := np.corrcoef(values, target)[0, 1]) ** 2 > 1 - 1e-7:
        return bool(len(np.unique(target)) > 2 or len(values) >= FEWEST_ROWS)
    elif _is_calibration(values, target):
        return False
    else:
        values = values if correlation > 0 else -values

    order = np.lexsort((values, target))
    steps, target_steps = np.diff(values[order]), np.diff(target[order])
    # Pass or fail between two limits falls once and rises once.
    is_band = np.count_nonzero(steps) == 2 and values[order[0]] == values[order[-1]]
    # So does the distance from a nominal value, in many steps.
    turns = np.count_nonzero(np.diff(np.sign(steps[steps != 0])))
    is_deviation = turns == 1 and len(np.unique(values)) >= FEWEST_ROWS
    steps = np.abs(steps) if is_band or is_deviation else steps
    # Rounding the target can put equal targets on both sides of a cut, but only a few.
    if (steps < 0).any() or np.sum((steps > 0) & (target_steps == 0)) > 0.1 * (
        target_steps > 0
    ).sum():
        return False
    counts = np.unique(values, return_counts=True)[1]
    orderings = gammaln(len(counts) + 1) if is_text else np.log(2)
    orderings += np.log(len(values)) if is_band else is_deviation * len(counts) * np.log(2)
    if orderings + gammaln(counts + 1).sum() - gammaln(len(values) + 1) > np.log(CHANCE):
        return False
    # A grade cuts through a continuum. A cause with a large effect leaves a gulf in the target.
    within = target_steps[(steps == 0) & (target_steps > 0)]
    # A few ties come from rounding the column, and say nothing of how wide a step is.
    if 4 * len(within) < len(counts):
        return True
    fewest = min(FEWEST_CROSSINGS, FEWEST_CROSSINGS_SHARE * len(values))
    if cuts is not None and _crossings(values, target) < fewest:
        return False
    gulfs = target_steps[steps > 0] / within.mean()
    widest = 3 if cuts is not None and cuts.lie_in_valleys else 15
    # Equal counts come from replicates or from quantiles, and only replicates cluster.
    return bool(gulfs.min() < widest and not (is_balanced(counts) and np.median(gulfs) > 3))


def _is_calibration(values: Floats, target: Floats) -> bool:
    """Standards and their readings follow each other, whichever of the two is the target."""
    if not is_series(target):
        return is_series(values)
    is_log = target.min() > 0 and np.corrcoef(values, np.log(target))[0, 1] ** 2 > 1 - 1e-6
    return not is_log and len(np.unique(values)) == len(values)


def stand_ins(data: Dataset) -> dict[str, float]:
    """The columns that may give the target away, with the R² that each reaches alone.

    Each nearly predicts it, or gives it exactly with one other column, or sorts it into grades.
    A sensor, a law or a strong cause can do the same, so only the user can tell.
    """
    rows = np.unique(data.groups, return_index=True)[1]
    rows = np.random.default_rng(0).permutation(rows if len(rows) >= FEWEST_ROWS else len(data))
    inputs = data.inputs.part(rows[:5_000], data.inputs.of_kind("number", "category"))
    frame, target = pd.DataFrame(inputs.dense(), columns=inputs.names), data.target[rows[:5_000]]
    # A setting was not computed from the target, though a deviation from it may be.
    paired = {
        name
        for pair in exact_pairs(frame[inputs.of_kind("number")], target)
        for name in pair
        if not is_factor(frame[name].dropna()) and not is_series(frame[name].dropna().to_numpy())
    }
    found = {}
    for name, column in zip(inputs.names, frame.to_numpy().T, strict=True):
        has = ~np.isnan(column)
        values, own = column[has], target[has]
        if len(values) < 8 or not np.ptp(values) * np.ptp(own):
            continue
        # Half the mean squared step between neighbours is the variance that no curve can explain.
        steps = np.diff(own[np.argsort(values, kind="stable")])
        r2 = max(1 - np.mean(steps**2) / 2 / own.var(), np.corrcoef(values, own)[0, 1] ** 2)
        is_near = r2 >= STAND_IN_R2 and len(values) >= max(FEWEST_ROWS, len(target) / 2)
        if is_near or name in paired or _may_be_grade(name, Cuts.of(values, own), frame):
            found[name] = float(r2)
    return found


def _may_be_grade(name: str, cuts: Cuts | None, inputs: pd.DataFrame) -> bool:
    if cuts is None or cuts.chance * inputs.shape[1] > WEAK_CHANCE:
        return False
    # A limit may lie between good parts and bad ones, but then no row crosses it.
    if cuts.lie_in_valleys and cuts.misses:
        return False
    # An experiment with one factor has nothing to be crossed with.
    if inputs.shape[1] == 1:
        return not is_balanced(inputs[name].value_counts().to_numpy())
    factors = [column for other, column in inputs.items() if other != name and is_factor(column)]
    return not is_crossed(inputs[name], factors)


def is_sorted(target: Floats) -> bool:
    """Whether the rows are in order of the target, as a whole or in long runs."""
    steps = np.sign(np.diff(target))
    return bool(abs(steps.sum()) > 0.8 * np.abs(steps).sum())
