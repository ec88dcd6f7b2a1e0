"""Put the user's columns beside ours, so that neither overwrites the other."""

from collections.abc import Collection, Sequence

import pandas as pd


def apart(names: Sequence[str], ours: Collection[str]) -> list[str]:
    """The user's names, with `base` as `base (input)` if `base` is one of ours."""
    taken, result = {*names, *ours}, []
    for name in names:
        if name in ours:
            while name in taken:
                name += " (input)"
            taken.add(name)
        result.append(name)
    return result


def beside(labels: pd.DataFrame, ours: pd.DataFrame) -> pd.DataFrame:
    labels = labels.set_axis(apart(list(labels.columns), ours.columns), axis=1).set_axis(ours.index)
    for name, column in labels.items():
        # A running number is read as a float, and should not come back as 17.0.
        if (
            column.dtype.kind == "f"
            and (column.dropna() % 1 == 0).all()
            and column.abs().max() < 2**53
        ):
            labels[name] = column.astype("Int64")
    return pd.concat([labels, ours], axis=1)
