"""One epoch of every member of an ensemble, as one compiled program."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax

from tabgauge.models.neural.encoding import Layout
from tabgauge.models.neural.layers import Array, Pass, Tensors
from tabgauge.models.neural.runtime import device, keeping_compiled_code

if TYPE_CHECKING:
    from tabgauge.models.neural.network import Network

SGD_MOMENTUM = 0.9
COMPILER_OPTIONS = {"xla_cpu_prefer_vector_width": 512}


class Member(eqx.Module):
    """What changes as a network learns. In an ensemble, each array gains a first axis."""

    weights: Tensors
    facts: Tensors
    momentum: optax.OptState


class Rows(eqx.Module):
    """Training rows, padded to a length that many tables share."""

    numbers: Array
    codes: Array
    y: Array
    weight: Array


class Plan(eqx.Module):
    """All that may differ between epochs, folds and trials without compiling again."""

    steps: Array
    batches: Array
    """Shape (members, most steps, batch): row numbers."""
    seeds: Array
    """Shape (members, most steps)."""
    learning_rates: Array
    rates: Tensors
    link: Array


@dataclass(frozen=True)
class Program:
    network: "Network"
    layout: Layout

    def optimiser(self, beta2: Array = 0.999) -> optax.GradientTransformation:
        if self.network.optimizer == "sgd":
            return optax.trace(SGD_MOMENTUM)
        return optax.scale_by_adam(b2=beta2)

    def start(self, weights: Tensors, facts: Tensors) -> Member:
        # Made in NumPy, since JAX would compile a small program for each array's shape.
        shapes = jax.eval_shape(jax.vmap(self.optimiser().init), weights)
        momentum = jax.tree.map(lambda like: np.zeros(like.shape, like.dtype), shapes)
        return on_device(Member(weights, facts, momentum))

    def objective(
        self, weights: Tensors, facts: Tensors, rows: Rows, seed: Array, plan: Plan
    ) -> tuple[Array, tuple[Array, Tensors]]:
        """A batch's loss with the penalties; beside it, the plain loss and the updated facts."""
        network, rates, head = self.network, plan.rates, self.network.ending
        net = Pass(weights, dict(facts), jnp, training=True, rates=rates, uniform=uniforms(seed))
        numbers = rows.numbers
        if "input_noise" in rates:
            numbers += rates["input_noise"] * jax.scipy.special.ndtri(net.uniform(numbers.shape))
        last = network.forward(net, numbers, rows.codes, self.layout, rows.y.shape[1] * head.width)
        out = head.decode(last, plan.link, jnp)
        loss = jnp.mean(rows.weight * head.losses(out, rows.y, rates["huber_delta"], jnp))
        return loss + net.penalty, (loss, net.facts)

    def step(self, member: Member, rows: Rows, seed: Array, rate: Array, plan: Plan) -> Any:
        slope = eqx.filter_grad(self.objective, has_aux=True)
        gradients, (loss, facts) = slope(member.weights, member.facts, rows, seed, plan)
        kernels = {name: name.endswith(".kernel") for name in member.weights}
        decay, optimiser = plan.rates["weight_decay"], self.optimiser(plan.rates["beta2"])
        if self.network.optimizer == "adamw":
            after = optax.add_decayed_weights(decay, kernels)
            moves, momentum = optimiser.update(gradients, member.momentum)
            moves = after.update(moves, after.init(moves), member.weights)[0]
        else:
            # The gradient of an L2 penalty, decay * sum(kernel**2).
            before = optax.add_decayed_weights(2 * decay, kernels)
            gradients = before.update(gradients, before.init(gradients), member.weights)[0]
            moves, momentum = optimiser.update(gradients, member.momentum)
        weights = eqx.apply_updates(member.weights, optax.tree.scale(-rate, moves))
        return Member(weights, facts, momentum), loss

    def __call__(self, members: Member, rows: Rows, plan: Plan) -> tuple[Member, Array]:
        """The members after one more epoch, and the mean training loss of each."""

        def epoch(own: tuple[Member, Array, Array]) -> tuple[Member, Array]:
            member, batches, seeds = own

            def advance(at: Array, so_far: tuple[Member, Array]) -> tuple[Member, Array]:
                batch = jax.tree.map(lambda a: a.at[batches[at]].get(mode="clip"), rows)
                moved, loss = self.step(so_far[0], batch, seeds[at], plan.learning_rates[at], plan)
                return moved, so_far[1] + loss / plan.steps

            return jax.lax.fori_loop(0, plan.steps, advance, (member, jnp.float32(0)))

        each = (members, plan.batches, plan.seeds)
        # One core does best with one member's weights in its cache; a GPU needs them all at once.
        return jax.lax.map(epoch, each) if device().platform == "cpu" else jax.vmap(epoch)(each)

    def compiled(self, *arguments: Any) -> Callable[[Member, Rows, Plan], tuple[Member, Array]]:
        leaves, structure = jax.tree.flatten(arguments)
        return _compile(self, structure, tuple((leaf.shape, leaf.dtype) for leaf in leaves))


@lru_cache(maxsize=32)
def _compile(program: Program, structure: Any, shapes: tuple[Any, ...]) -> Any:
    place = jax.sharding.SingleDeviceSharding(device())
    arguments = structure.unflatten(jax.ShapeDtypeStruct(*each, sharding=place) for each in shapes)
    with keeping_compiled_code():
        return jax.jit(program).lower(*arguments).compile(COMPILER_OPTIONS)


def on_device(arrays: Any) -> Any:
    return jax.device_put(arrays, device())


def uniforms(seed: Array) -> Callable[[tuple[int, ...]], Array]:
    """Draws from (0, 1) by hashing a counter. JAX's generator would double a small step's time."""
    draws = itertools.count(1)

    def uniform(shape: tuple[int, ...]) -> Array:
        stream = _mixed(seed + np.uint32(next(draws) * 0x9E3779B9 % 2**32))
        bits = _mixed(stream + jnp.arange(math.prod(shape), dtype=jnp.uint32).reshape(shape))
        return ((bits >> 9).astype(jnp.int32).astype(jnp.float32) + 0.5) * 2.0**-23

    return uniform


def _mixed(bits: Array) -> Array:
    """MurmurHash3's last stage."""
    bits = (bits ^ (bits >> 16)) * np.uint32(0x85EBCA6B)
    bits = (bits ^ (bits >> 13)) * np.uint32(0xC2B2AE35)
    return bits ^ (bits >> 16)
