"""The most used ingredients, counted on the training rows."""

import numpy as np

from tabgauge.core.inputs import Inputs


def most_used(inputs: Inputs, count: int) -> tuple[str, ...]:
    """Every column that is not an amount, and the `count` ingredients in the most rows."""
    is_amount = np.array(inputs.kinds) == "amount"
    amounts = np.flatnonzero(is_amount)
    kept = ~is_amount
    kept[amounts[np.argsort(-inputs.usage()[amounts], kind="stable")[:count]]] = True
    return tuple(inputs.names[at] for at in np.flatnonzero(kept))
