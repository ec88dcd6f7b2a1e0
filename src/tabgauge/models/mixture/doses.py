"""Amounts relative to what is usual, so that a pinch of one ingredient equals a cup of another."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from tabgauge.core.inputs import Floats, Inputs
from tabgauge.core.stored import Stored

KNEE = 3.0
"""Beyond about this many usual amounts, more has less and less effect."""


@dataclass(frozen=True, eq=False)
class Doses(Stored):
    codes: tuple[str, ...]
    usual: Floats
    centre: Floats
    """Zero but for codes in most recipes, such as the filler, whose bulk would drown the rest."""
    scale: float

    @classmethod
    def of(cls, codes: tuple[str, ...], amounts: sparse.csr_array, usual: Floats) -> "Doses":
        plain, rows = cls(codes, usual, np.zeros(len(codes)), 1.0), amounts.shape[0]
        in_most = (amounts != 0).sum(axis=0) > rows / 2
        centred = replace(plain, centre=in_most * plain(amounts).sum(axis=0) / rows)
        size = np.sqrt(np.square(centred(amounts).data).sum() / rows)
        return replace(centred, scale=1 / size if size > 1e-9 else 0.0)

    def __call__(self, amounts: sparse.csr_array) -> sparse.csr_array:
        doses = amounts.copy()
        doses.data = np.log1p(doses.data / (KNEE * self.usual[doses.indices]))
        every_row = sparse.csr_array(np.ones((doses.shape[0], 1)))
        return self.scale * (doses - every_row @ sparse.csr_array(self.centre[None]))


def usual_amounts(amounts: sparse.csr_array, traits: Floats) -> Floats:
    """Each code's mean amount where it is used. An unused one gets that of codes like it."""
    usage = (amounts != 0).sum(axis=0)
    usual, is_seen = amounts.sum(axis=0) / np.maximum(usage, 1), usage > 0
    if is_seen.all():
        return usual
    logs, centred = np.log(usual[is_seen]), traits - traits[is_seen].mean(axis=0)
    seen = centred[is_seen]
    slopes = np.linalg.solve(seen.T @ seen + np.eye(seen.shape[1]), seen.T @ logs)
    guessed = np.exp(np.clip(logs.mean() + centred @ slopes, logs.min(), logs.max()))
    return np.where(is_seen, usual, guessed)


def amounts_of(inputs: Inputs, codes: tuple[str, ...]) -> sparse.csr_array:
    """These ingredients' amounts. One that the inputs lack, or leave blank, is 0."""
    places = np.array([inputs.positions.get(code, -1) for code in codes], dtype=np.int64)
    present = np.flatnonzero(places >= 0)
    own = sparse.csr_array(inputs.values[:, places[present]])
    parts = (np.maximum(np.nan_to_num(own.data), 0), present[own.indices], own.indptr)
    return sparse.csr_array(parts, (len(inputs), len(codes)))
