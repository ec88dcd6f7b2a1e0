"""Neural networks. JAX trains them and NumPy predicts, from one definition of each.

Only `epoch` and `runtime` import JAX, and they are imported when training starts.
"""

from tabgauge.models.neural.mlp import Mlp
from tabgauge.models.neural.tabnet import TabNet
from tabgauge.models.neural.transformer import Transformer
from tabgauge.models.neural.wide_deep import WideDeep

__all__ = ["Mlp", "TabNet", "Transformer", "WideDeep"]
