"""Neural networks. JAX trains them and NumPy predicts, from one definition of each.

Only `epoch` and `runtime` import JAX, and they are imported when training starts.
"""

from tabgauge.models.neural.mlp import Mlp

__all__ = ["Mlp"]
