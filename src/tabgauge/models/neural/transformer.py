"""The FT-Transformer (Gorishniy et al. 2021): attention between one token per column."""

from dataclasses import dataclass
from typing import ClassVar

from pydantic import PositiveInt

from tabgauge.core.errors import InputError
from tabgauge.models.neural.encoding import Categories, Layout, NetworkEncoder
from tabgauge.models.neural.layers import Array, Pass, Tensors, relu, softmax
from tabgauge.models.neural.network import Network, Positive, Strength
from tabgauge.models.neural.training import Examples

MOST_COLUMNS = 300


@dataclass(frozen=True)
class Transformer(Network):
    """The paper's design at a size that suits a CPU; it has tokens of 192 and three blocks."""

    name: ClassVar = "transformer"
    space: ClassVar = {"learning_rate": (1e-3, 3e-3, 1e-2), "weight_decay": (0.01, 0.1, 0.3)}

    learning_rate: Positive = 5e-3
    weight_decay: Strength = 0.1
    categories: Categories = "embedding"
    embedding_size: PositiveInt = 32
    """Of every token."""
    blocks: PositiveInt = 2
    attention_heads: PositiveInt = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.embedding_size % self.attention_heads:
            self._refuse("attention_heads", f"must divide embedding_size, {self.embedding_size}")

    def facts(self, encoder: NetworkEncoder, layout: Layout, train: Examples) -> Tensors:
        if len(encoder.features) > MOST_COLUMNS:
            raise InputError(
                f"The transformer relates every pair of columns, so it takes at most "
                f"{MOST_COLUMNS}; got {len(encoder.features):,}. Use --select or --features."
            )
        return {"owners": encoder.owners(layout, 1)}

    def forward(self, net: Pass, numbers: Array, codes: Array, layout: Layout, width: int) -> Array:
        tokens = self._tokens(net, numbers, codes, layout)
        for block in range(self.blocks):
            # As in the paper, the first block's attention sees the tokens as they are.
            normal = net.layer_norm(f"block{block}.norm1", tokens) if block else tokens
            # Only the summary token is read in the end, so the last block updates no other.
            asked = slice(1 if block == self.blocks - 1 else None)
            tokens = tokens[:, asked] + self._attend(net, f"block{block}", normal[:, asked], normal)
            tokens = tokens + self._feed_forward(net, f"block{block}", tokens)
        return net.dense("last", relu(net.layer_norm("last", tokens[:, 0])), width)

    def _tokens(self, net: Pass, numbers: Array, codes: Array, layout: Layout) -> Array:
        """Shape (rows, 1 + columns, size). The first is the summary token."""
        xp, size, owners = net.xp, self.embedding_size, net.facts["owners"]
        parts = numbers[..., None] * net.weight("numbers", (layout.numbers, size), size**-0.5)
        if layout.codes:
            embedded = net.embed("categories", codes, layout.vocabulary, size)
            parts = xp.concatenate([parts, embedded], axis=1)
        if owners.shape[0] != owners.shape[1]:  # Such as a number with a flag for its gaps.
            parts = owners @ parts
        tokens = xp.concatenate([xp.zeros_like(parts[:, :1]), parts], axis=1)
        return tokens + net.weight("columns", tokens.shape[1:], size**-0.5)

    def _attend(self, net: Pass, name: str, asking: Array, tokens: Array) -> Array:
        size, heads = self.embedding_size, self.attention_heads

        def by_head(part: str, x: Array) -> Array:
            split = (*x.shape[:2], heads, size // heads)
            return net.dense(f"{name}.{part}", x, size).reshape(split).swapaxes(1, 2)

        scores = by_head("query", asking) @ by_head("key", tokens).swapaxes(2, 3)
        shares = net.dropout(softmax(scores * (size // heads) ** -0.5, net.xp))
        heard = (shares @ by_head("value", tokens)).swapaxes(1, 2).reshape(asking.shape)
        return net.dense(f"{name}.out", heard, size)

    def _feed_forward(self, net: Pass, name: str, tokens: Array) -> Array:
        """A ReGLU layer, 4/3 as wide as a token."""
        hidden = 4 * self.embedding_size // 3
        both = net.dense(f"{name}.up", net.layer_norm(f"{name}.norm2", tokens), 2 * hidden)
        gated = both[..., :hidden] * relu(both[..., hidden:])
        return net.dense(f"{name}.down", net.dropout(gated), self.embedding_size)

    def rows_at_once(self, layout: Layout) -> int:
        return max(2048 // (1 + layout.numbers + layout.codes), 1)

    def seconds_per_row(self, columns: int) -> float:
        return self.blocks * (columns + 1) * (7e-10 * self.embedding_size**2 + 2e-8 * columns)
