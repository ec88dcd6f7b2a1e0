"""TabNet (Arik and Pfister 2021): decision steps that each look at a few columns."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from pydantic import Field, FiniteFloat, NonNegativeInt, PositiveInt

from tabgauge.models.neural.encoding import Categories, Layout, NetworkEncoder
from tabgauge.models.neural.layers import Array, Pass, Tensors, relu, sigmoid, sparsemax
from tabgauge.models.neural.network import Network, Positive, Strength
from tabgauge.models.neural.training import Examples


@dataclass(frozen=True)
class TabNet(Network):
    """A mask has one entry per input column, which covers all of a category's embedding."""

    name: ClassVar = "tabnet"
    values: ClassVar = (*Network.values, "relaxation", "sparsity")
    space: ClassVar = {
        "learning_rate": (0.01, 0.02, 0.04),
        "relaxation": (1.0, 1.5, 2.0),
        "sparsity": (0.0, 1e-4, 1e-3, 1e-2),
    }

    learning_rate: Positive = 0.02
    categories: Categories = "embedding"
    embedding_size: PositiveInt = 4
    steps: PositiveInt = 3
    decision_size: PositiveInt = 16
    attention_size: PositiveInt = 16
    shared_blocks: NonNegativeInt = 2
    own_blocks: PositiveInt = 2
    relaxation: Annotated[FiniteFloat, Field(ge=1)] = 1.5
    """At 1, a column that one step uses in full is closed to later steps."""
    sparsity: Strength = 1e-4
    """The factor of the masks' entropy in the loss."""
    ghost_batch: Annotated[int, Field(ge=2)] = 128

    def facts(self, encoder: NetworkEncoder, layout: Layout, train: Examples) -> Tensors:
        return {"owners": encoder.owners(layout, self.embedding_size)}

    def forward(self, net: Pass, numbers: Array, codes: Array, layout: Layout, width: int) -> Array:
        xp, owners = net.xp, net.facts["owners"]
        x = net.batch_norm("input", self.with_categories(net, numbers, codes, layout))
        columns, split = len(owners), self.decision_size
        attention = self._transform(net, "start", x)[:, split:]
        prior, decision = 1.0, 0.0
        for step in range(self.steps):
            scores = net.dense(f"attend{step}", attention, columns, bias=False)
            mask = sparsemax(prior * net.batch_norm(f"attend{step}", scores, self.ghost_batch), xp)
            prior = prior * (net.rates.get("relaxation", self.relaxation) - mask)
            out = self._transform(net, f"step{step}", x * (mask @ owners))
            decision = decision + relu(out[:, :split])
            attention = out[:, split:]
            net.masks.append(mask)
            if net.training:
                entropy = -(mask * xp.log(mask + 1e-10)).sum(axis=1).mean()
                net.penalty += net.rates["sparsity"] * entropy / self.steps
        return net.dense("last", net.dropout(decision), width)

    def _transform(self, net: Pass, step: str, x: Array) -> Array:
        """Gated blocks. The first ones share their weights between steps, but not their norms."""
        size = self.decision_size + self.attention_size
        for block in range(self.shared_blocks + self.own_blocks):
            owner = "shared" if block < self.shared_blocks else step
            both = net.dense(f"{owner}.block{block}", x, 2 * size, bias=False)
            both = net.batch_norm(f"{step}.block{block}", both, self.ghost_batch)
            gated = both[:, :size] * sigmoid(both[:, size:], net.xp)
            x = (x + gated) * 0.5**0.5 if block else gated
        return x

    def seconds_per_row(self, columns: int) -> float:
        blocks = (self.steps + 1) * (self.shared_blocks + self.own_blocks)
        size = self.decision_size + self.attention_size
        return 5e-10 * blocks * size**2 + 1e-7 * self.steps * columns
