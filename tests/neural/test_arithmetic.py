"""Losses, layers, gradients and optimisers against calculations that share no code with them."""

from dataclasses import replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from samples import dataset, plant
from scipy import optimize, special, stats
from sklearn import metrics

from tabgauge.models import create
from tabgauge.models.neural.epoch import uniforms
from tabgauge.models.neural.heads import Head, TargetScale
from tabgauge.models.neural.layers import Pass, sparsemax
from tabgauge.models.neural.training import Examples, schedule, train_for, untrained

LEVELS = (0.1, 0.5, 0.8)
TRAIN = Examples.of(replace(dataset(plant(32)), weight=np.linspace(0.5, 3, 32)))


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def mean_loss(kind, loss, out, y):
    return Head(kind, loss, LEVELS, "unbounded").losses(out[:, None], y[:, None], 0.7, np).mean()


def test_losses_match_scikit_learn_and_scipy():
    y, out = normal(50), normal(50, 3, seed=1)
    point, gaussian = out[:, :1], np.column_stack([out[:, 0], np.exp(out[:, 1])])
    pinball = [metrics.mean_pinball_loss(y, out[:, j], alpha=a) for j, a in enumerate(LEVELS)]
    pairs = [
        (mean_loss("point", "squared", point, y), metrics.mean_squared_error(y, point)),
        (mean_loss("point", "absolute", point, y), metrics.mean_absolute_error(y, point)),
        (mean_loss("point", "huber", point, y), special.huber(0.7, y - point[:, 0]).mean()),
        (mean_loss("quantile", "squared", out, y), np.mean(pinball)),
        (mean_loss("gaussian", "squared", gaussian, y), -stats.norm.logpdf(y, *gaussian.T).mean()),
    ]
    np.testing.assert_allclose(*zip(*pairs, strict=True))


@pytest.mark.parametrize(
    ("output", "low", "high"),
    [
        ("unbounded", -np.inf, np.inf),
        ("softplus", 0, np.inf),
        ("exp", 0, np.inf),
        ("sigmoid", 2, 9),
    ],
)
def test_quantiles_neither_cross_nor_leave_the_range(output, low, high):
    scale = TargetScale.of(np.array([[3.0], [4.0], [8.0]]), np.ones(3), True, low, high)
    out = Head("quantile", "squared", LEVELS, output).decode(30 * normal(500, 3), scale.link(), np)
    values = scale.centre + scale.spread * out[:, 0]
    assert (np.diff(values) >= -1e-9).all()
    assert low - 1e-5 <= values.min() < 2.1
    assert 8.9 < values.max() <= high + 1e-5


def test_a_pool_of_gaussians_has_the_moments_of_their_mixture():
    members = np.array([[[1.0, 0.5]], [[4.0, 2.0]]])
    mixture = stats.Mixture([stats.Normal(mu=m, sigma=s) for m, s in members[:, 0]])
    pooled = Head("gaussian", "squared", LEVELS, "unbounded").pooled(members)
    assert pooled[0] == pytest.approx([mixture.mean(), mixture.standard_deviation()])


def test_quantiles_that_were_not_trained_are_exact_for_a_gaussian():
    truth, wanted = stats.norm(3, 2), [0.01, 0.1, 0.3, 0.99]
    head = Head("quantile", "squared", LEVELS, "unbounded")
    assert head.quantiles(truth.ppf(LEVELS), wanted) == pytest.approx(truth.ppf(wanted))


@pytest.mark.parametrize("x", [*normal(4, 6), np.zeros(6), np.array([9.0, 9, 1, 0, 0, -3])])
def test_sparsemax_is_the_nearest_point_of_the_simplex(x):
    nearest = optimize.minimize(
        lambda p: ((p - x) ** 2).sum(),
        np.full(6, 1 / 6),
        bounds=[(0, 1)] * 6,
        constraints={"type": "eq", "fun": lambda p: p.sum() - 1},
        tol=1e-12,
    )
    assert sparsemax(x, np) == pytest.approx(nearest.x, abs=1e-5)


def test_sparsemax_has_the_jacobian_of_its_paper():
    x, support = np.float32([0.9, -1, 0.5, 0.7, 0.1]), np.array([1, 0, 1, 1, 0])
    jacobian = jax.jit(jax.jacrev(lambda x: sparsemax(x, jnp)))(x)
    assert jacobian == pytest.approx(np.diag(support) - np.outer(support, support) / 3, abs=1e-6)


def test_ghost_batches_are_normalised_separately():
    x = normal(8, 3)
    net = Pass({}, {}, rng=np.random.default_rng(0), training=True, rates={"from_scratch": True})
    expected = np.vstack([stats.zscore(x[:4]), stats.zscore(x[4:])])
    assert net.batch_norm("norm", x, ghost_rows=4) == pytest.approx(expected, abs=1e-3)


def test_random_numbers_are_uniform_and_fresh_and_dropout_keeps_the_mean():
    def draws(seed):
        uniform = uniforms(seed)
        net = Pass({}, {}, jnp, rates={"dropout": 0.3}, uniform=uniform)
        return uniform((20_000,)), uniform((20_000,)), net.dropout(jnp.ones(20_000))

    draws = jax.jit(draws)
    (first, second, kept), (next_step, *_) = (np.array(draws(np.uint32(seed))) for seed in (7, 8))
    assert stats.kstest(first, "uniform").pvalue > 0.01
    correlations = np.corrcoef([first, second, next_step, np.roll(first, 1)]) - np.eye(4)
    assert np.abs(correlations).max() < 0.03
    assert [np.mean(kept == 0), kept.mean()] == pytest.approx([0.3, 1], abs=0.02)


def test_schedules():
    progress = np.linspace(0, 1, 1001)
    cosine, cyclic = schedule("cosine", progress), schedule("cyclic", progress)
    assert cosine[[0, 25, 500, 1000]] == pytest.approx([0, 0.5, 0.5, 0])
    assert np.sum((cyclic[1:-1] > cyclic[:-2]) & (cyclic[1:-1] > cyclic[2:])) == 4
    assert (schedule("constant", progress) == 1).all()


WHOLE_BATCH = {"members": 1, "dropout": 0, "schedule": "constant", "batch_size": 32}


def objective(model, weights):
    """The training loss in NumPy's double precision, where no derivative is taken."""
    ensemble = model.function
    network, head = ensemble.network, ensemble.network.ending
    facts = {name: array[0] for name, array in ensemble.facts.items()}
    net = Pass(weights, facts, training=True, rates=network.rates() | {"from_scratch": True})
    numbers, codes = ensemble.layout.split(model.encoder.matrix(TRAIN.data.inputs))
    last = network.forward(net, numbers.astype(float), codes, ensemble.layout, head.width)
    out, y = head.decode(last, ensemble.scale.link(), np), ensemble.scale.standardised(TRAIN.y)
    losses = head.losses(out, y, network.huber_delta, np)
    return np.average(losses, weights=TRAIN.data.weight) + net.penalty


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("mlp", {"layers": [6], "bins": 3, "smoothness": 0.01, "head": "gaussian"}),
        ("wide_deep", {"layers": [6], "batch_norm": True, "loss": "huber", "output": "exp"}),
        ("tabnet", {"steps": 2, "shared_blocks": 1, "own_blocks": 1, "sparsity": 0.1}),
        ("transformer", {"embedding_size": 8, "attention_heads": 2, "head": "quantile"}),
    ],
)
def test_the_compiled_gradient_matches_finite_differences(name, settings):
    descent = {"optimizer": "sgd", "learning_rate": 1.0, "weight_decay": 0}
    model = untrained(create(name, settings | WHOLE_BATCH | descent), TRAIN, 0)
    for seed, array in enumerate(model.function.weights.values()):
        array += 0.1 * normal(*array.shape, seed=seed)  # Off the kinks at zero.
    weights = {key: array[0].astype(float) for key, array in model.function.weights.items()}
    stepped = train_for(model, TRAIN, 1, 0).function.weights
    for key, start in weights.items():
        nudge = 1e-7 * normal(*start.shape, seed=99)
        up, down = (objective(model, weights | {key: start + sign * nudge}) for sign in (1, -1))
        slope = np.sum((start - stepped[key][0]) * nudge)
        assert 1e7 * slope == pytest.approx(1e7 * (up - down) / 2, rel=2e-3, abs=1e-4), key


@pytest.mark.parametrize("optimizer", ["sgd", "adam", "adamw"])
def test_optimisers_follow_their_published_rules(optimizer):
    line = {"layers": [], "bins": 0, "column_scales": False, "optimizer": optimizer}
    rates = {"learning_rate": 0.05, "weight_decay": 0.2, "beta2": 0.9}
    model = untrained(create("mlp", line | WHOLE_BATCH | rates), TRAIN, 0)

    def flat(ensemble):
        return np.r_[ensemble.weights["last.kernel"].ravel(), ensemble.weights["last.bias"].ravel()]

    numbers, _ = model.function.layout.split(model.encoder.matrix(TRAIN.data.inputs))
    x, y = np.column_stack([numbers, np.ones(32)]), (TRAIN.y[:, 0] - model.centre) / model.spread
    w, share = flat(model.function).astype(float), TRAIN.data.weight / TRAIN.data.weight.sum()
    decay, first, second = np.r_[np.full(len(w) - 1, 0.2), 0], 0, 0
    for step in range(1, 6):
        slope = 2 * (share * (x @ w - y)) @ x + (optimizer != "adamw") * 2 * decay * w
        if optimizer == "sgd":
            move = first = 0.9 * first + slope
        else:
            first, second = 0.9 * first + 0.1 * slope, 0.9 * second + 0.1 * slope**2
            move = first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.9**step)) + 1e-8)
        w = w - 0.05 * (move + (optimizer == "adamw") * decay * w)
    assert flat(train_for(model, TRAIN, 5, 0).function) == pytest.approx(w, abs=1e-4)
