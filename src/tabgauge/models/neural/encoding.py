"""The usual encoding, with robust scaling and with codes for the categories that are embedded."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats, Ints
from tabgauge.core.stored import Stored
from tabgauge.models.categories import slots
from tabgauge.models.encoding import LOOKUP, ROWS_FOR_STATISTICS, Encoder, Takes, learn_encoding

Scaling = Literal["robust", "standard"]
Categories = Literal["auto", "one_hot", "embedding"]

MOST_ONE_HOT = {"auto": 8, "one_hot": 1_000, "embedding": 0}
CLIP = 3.0


@dataclass(frozen=True, eq=False)
class NetworkEncoder(Encoder):
    """Scaled numbers, then a code for each embedded category: its row in one shared table."""

    numbers: int
    clipped: bool

    def __call__(self, values: Floats) -> Floats:
        x = self.unscaled(values)
        scaled = self.scaler(x[:, : self.numbers])
        x[:, : self.numbers] = (
            scaled / np.sqrt(1 + (scaled / CLIP) ** 2) if self.clipped else scaled
        )
        return x.astype(np.float32)

    def sample(self, data: Dataset) -> Floats:
        """Enough encoded rows for quantiles."""
        return self.matrix(data.sample(ROWS_FOR_STATISTICS, 0).inputs)

    def owners(self, layout: "Layout", embedding_size: int) -> Floats:
        """Shape (features, network inputs): 1 where the input comes from the feature."""
        numbers = np.pad(self.source[: self.numbers], (0, layout.numbers - self.numbers))
        source = np.r_[numbers, self.source[self.numbers :].repeat(embedding_size)]
        return (np.arange(max(len(self.features), 1))[:, None] == source).astype(np.float32)


@dataclass(frozen=True)
class Layout(Stored):
    """The sizes of a network's input. They are rounded up, so that folds share compiled code."""

    numbers: int
    codes: int
    vocabulary: int

    @classmethod
    def of(cls, encoder: NetworkEncoder, padded: bool) -> "Layout":
        codes, numbers = len(encoder.source) - encoder.numbers, encoder.numbers
        step = max(power_of_two(numbers) // 4, 4) if padded else 1
        vocabulary = power_of_two(int(encoder.tables.max()) + 1) if codes else 0
        return cls(max(-(-numbers // step) * step, 0 if codes else 1), codes, vocabulary)

    def split(self, x: Floats) -> tuple[Floats, Ints]:
        given = x.shape[1] - self.codes
        numbers = np.zeros((len(x), self.numbers), np.float32)
        numbers[:, :given] = x[:, :given]
        return numbers, x[:, given:].astype(np.int32)


def power_of_two(least: int) -> int:
    return 1 << max(least - 1, 0).bit_length()


def learn_network_encoding(
    train: Dataset, scaling: Scaling, categories: Categories, seed: int
) -> NetworkEncoder:
    counts = {
        name: np.bincount(slots(train.inputs.column(name), np.iinfo(np.int32).max))
        for name in train.inputs.of_kind("category")
    }
    most = MOST_ONE_HOT[categories]
    embedded = [name for name in counts if np.count_nonzero(counts[name]) > max(most, 1)]
    others = train.select([name for name in train.inputs.names if name not in embedded])
    robust = scaling == "robust"
    plain, x = learn_encoding(others, Takes(one_hot=most, warp=robust), seed)
    scaler = plain.scaler
    if robust and x.size:
        x = x[:: len(x) // ROWS_FOR_STATISTICS + 1]
        lowest, lower, median, upper, highest = np.quantile(x, [0, 0.25, 0.5, 0.75, 1], axis=0)
        # The floor is for columns that are mostly one value, such as dummies.
        width = np.where(upper - lower > 0.1, upper - lower, (highest - lowest) / 2)
        amounts = set(train.inputs.of_kind("amount"))
        keep = np.array([plain.features[j] in amounts for j in plain.source]) | (width == 0)
        scaler = replace(
            scaler,
            centre=scaler.centre + scaler.spread * np.where(keep, 0.0, median),
            spread=scaler.spread * np.where(keep, 1.0, width),
        )

    tables, used = [], 0
    for name in embedded:
        present = counts[name] > 0
        tables.append(present * (used + np.cumsum(present)))
        used += present.sum()
    return NetworkEncoder(
        (*plain.features, *embedded),
        np.r_[plain.source, len(plain.features) + np.arange(len(embedded))],
        np.r_[plain.action, np.full(len(embedded), LOOKUP)],
        np.concatenate([plain.tables, *tables]),
        np.r_[plain.table_sizes, np.array([len(table) for table in tables], dtype=np.int64)],
        scaler,
        plain.ramps,
        numbers=len(plain.source),
        clipped=robust,
    )
