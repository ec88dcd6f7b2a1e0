"""The one training loop: shuffling, the schedule, early stopping and the best weights."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from tabgauge.core.dataset import Dataset
from tabgauge.core.errors import InputError
from tabgauge.core.inputs import Floats
from tabgauge.core.splitting import Fold
from tabgauge.models.neural.encoding import Layout, learn_network_encoding, power_of_two
from tabgauge.models.neural.fitted import Curve, Ensemble, NetworkModel
from tabgauge.models.neural.heads import TargetScale
from tabgauge.models.neural.layers import Pass

if TYPE_CHECKING:
    from tabgauge.models.neural.network import Network

Schedule = Literal["cosine", "constant", "cyclic"]

WARM_UP = 0.05
# With no patience to count, the held-out rows are scored about this many times.
CHECKS = 24
MOST_WATCHED_ROWS = 10_000
FEWEST_PADDED_ROWS, FEWEST_PADDED_CELLS = 64, 2**20


@dataclass(frozen=True, eq=False)
class Examples:
    """A table with one target or several."""

    data: Dataset
    y: Floats
    """Shape (rows, targets)."""

    @classmethod
    def of(cls, data: Dataset) -> "Examples":
        return cls(data, data.target[:, None])

    def sides(self, fold: Fold) -> tuple["Examples", "Examples"]:
        seen, unseen = self.data.sides(fold)
        return Examples(seen, self.y[fold.train]), Examples(unseen, self.y[fold.test])


def untrained(network: "Network", train: Examples, seed: int) -> NetworkModel:
    """The encoding and the target's scale for these rows, with random weights."""
    encoder = learn_network_encoding(train.data, network.scaling, network.categories, seed)
    layout = Layout.of(encoder, network.pads_columns)
    scale = TargetScale.of(train.y, train.data.weight, network.standardise_target, *network.limits)
    facts = network.facts(encoder, layout, train)
    blank = layout.split(np.zeros((1, len(encoder.source))))
    nets = [
        Pass({}, dict(facts), rng=np.random.default_rng([seed, member]))
        for member in range(network.members)
    ]
    for net in nets:
        network.forward(net, *blank, layout, train.y.shape[1] * network.ending.width)
    weights = {name: np.stack([net.weights[name] for net in nets]) for name in nets[0].weights}
    facts = {name: np.stack([net.facts[name] for net in nets]) for name in nets[0].facts}
    ensemble = Ensemble(network, layout, scale, weights, facts)
    return NetworkModel(encoder, ensemble, float(scale.centre[0]), float(scale.spread[0]))


def schedule(kind: Schedule, progress: Floats) -> Floats:
    """The share of the learning rate to use, as progress runs from 0 to 1."""
    if kind == "constant":
        return np.ones_like(progress)
    if kind == "cyclic":  # RealMLP's: four cycles, each twice as long as the last.
        return 0.5 - 0.5 * np.cos(2 * np.pi * np.log2(1 + 15 * progress))
    return np.minimum(progress / WARM_UP, 0.5 + 0.5 * np.cos(np.pi * progress))


class Trainee:
    """An ensemble in training, on the device, with its rows."""

    def __init__(self, model: NetworkModel, train: Examples, seed: int) -> None:
        from tabgauge.models.neural.epoch import Program, Rows, Team, on_device

        ensemble, weight = model.function, train.data.weight
        ensemble.scale.check(train.y)
        self.model, self.network, self.count = model, ensemble.network, len(weight)
        self.rng = np.random.default_rng([seed, self.count, self.network.members])
        enough = power_of_two(max(self.count, FEWEST_PADDED_ROWS))
        self.batch = min(self.network.batch_for(self.count), enough)
        self.steps = -(-self.count // self.batch)
        x = model.encoder.matrix(train.data.inputs)
        fewest = min(FEWEST_PADDED_CELLS // (ensemble.layout.numbers + 1), 2**15)
        self.length = power_of_two(max(self.steps * self.batch, fewest))
        y, weight = ensemble.scale.standardised(train.y), weight / weight.mean()
        columns = (*ensemble.layout.split(x), y.astype("f4"), weight.astype("f4"))
        self.rows = on_device(Rows(*(_padded(column, self.length) for column in columns)))
        program = Program(self.network.blueprint(), ensemble.layout)
        self.team = Team(program, ensemble.weights, ensemble.facts)
        rates = self.network.rates() | {"from_scratch": np.bool_(not model.curve.epochs)}
        self.rates, self.link = on_device((rates, ensemble.scale.link()))

    def advance(self, epoch: int, epochs: int) -> float:
        """Train for this epoch, counted from 1, and return its mean loss."""
        from tabgauge.models.neural.epoch import Draws, Plan

        members, steps, most = self.network.members, self.steps, self.length // self.batch
        # The last batch is filled up from the first rows, so none is too small to normalise.
        order = self.rng.permuted(np.tile(np.arange(self.count), (members, 1)), axis=1)
        batches = np.zeros((members, most, self.batch), np.int32)
        batches[:, :steps] = order[:, np.arange(steps * self.batch).reshape(steps, -1) % self.count]
        seeds = self.rng.integers(2**32, size=(steps, members), dtype=np.uint32)
        progress = (epoch - 1 + (np.arange(steps) + 0.5) / steps) / epochs
        rates = self.network.learning_rate * schedule(self.network.schedule, progress)
        plan = Plan(np.int32(steps), _padded(rates.astype("f4"), most), self.rates, self.link)
        return self.team.advance(Draws(batches, _padded(seeds, most).T), self.rows, plan)

    def snapshot(self) -> NetworkModel:
        weights, facts = self.team.learned()
        ensemble = replace(self.model.function, weights=weights, facts=facts)
        return replace(self.model, function=ensemble)


def train_for(model: NetworkModel, train: Examples, epochs: int, seed: int) -> NetworkModel:
    """Go on from the model's weights, through one whole schedule."""
    trainee, counted = Trainee(model, train, seed), tuple(range(1, epochs + 1))
    losses = tuple(trainee.advance(epoch, epochs) for epoch in counted)
    trained = trainee.snapshot()
    if not all(np.isfinite(array).all() for array in trained.function.weights.values()):
        raise _diverged(trainee.network)
    return replace(trained, curve=Curve(counted, losses, (), epochs))


def train_watched(
    network: "Network", sides: Sequence[tuple[Examples, Examples]], epochs: int, seed: int
) -> list[NetworkModel]:
    """Train the folds side by side, and keep them as they were when their joint loss was least."""
    trainees = [Trainee(untrained(network, seen, seed), seen, seed) for seen, _ in sides]
    watched = [_watched(t.model, side[1], seed) for t, side in zip(trainees, sides, strict=True)]
    shares = [unseen.data.weight.sum() for _, unseen in sides]
    every = 1 if network.patience else max(epochs // CHECKS, 1)
    points, best, best_epoch, least = [], [], 0, np.inf
    for epoch in range(1, epochs + 1):
        training = float(np.mean([trainee.advance(epoch, epochs) for trainee in trainees]))
        if not np.isfinite(training):
            break
        if (epochs - epoch) % every:
            continue
        models = [trainee.snapshot() for trainee in trainees]
        losses = [_loss(model.function, *rows) for model, rows in zip(models, watched, strict=True)]
        loss = float(np.average(losses, weights=shares))
        if not np.isfinite(loss):
            break
        points.append((epoch, training, loss))
        if loss < least or not network.early_stopping:
            best, best_epoch, least = models, epoch, loss
        if network.patience and epoch - best_epoch >= network.patience:
            break
    if not best:
        raise _diverged(network)
    counted, trained, validated = zip(*points, strict=True)
    return [replace(model, curve=Curve(counted, trained, validated, best_epoch)) for model in best]


def _watched(model: NetworkModel, unseen: Examples, seed: int) -> tuple[Floats, Floats, Floats]:
    at = np.random.default_rng(seed).permutation(len(unseen.y))[:MOST_WATCHED_ROWS]
    x = model.encoder.matrix(unseen.data.inputs.take(at))
    return x, model.function.scale.standardised(unseen.y[at]), unseen.data.weight[at]


def _loss(ensemble: Ensemble, x: Floats, y: Floats, weight: Floats) -> float:
    network = ensemble.network
    with np.errstate(all="ignore"):
        out = network.ending.pooled(ensemble.outputs(x))
        losses = network.ending.losses(out, y, network.huber_delta, np)
        return float(losses @ weight / (weight.sum() or 1.0))


def _padded(array: np.ndarray, length: int) -> np.ndarray:
    padded = np.zeros((length, *array.shape[1:]), array.dtype)
    padded[: len(array)] = array
    return padded


def _diverged(network: "Network") -> InputError:
    return InputError(
        f"The loss of {network.name} grew without bound at a learning rate of "
        f"{network.learning_rate:g}. Lower {network.name}.learning_rate."
    )
