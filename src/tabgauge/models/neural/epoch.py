"""A whole epoch as one compiled program."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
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
# Higher levels of optimisation compile more slowly, and train no faster.
CPU_OPTIONS: dict[str, Any] = {
    "xla_cpu_prefer_vector_width": 512,
    "xla_backend_optimization_level": 1,
}


class Member(eqx.Module):
    """What changes as a network learns."""

    weights: Tensors
    facts: Tensors
    momentum: optax.OptState


class Rows(eqx.Module):
    """Training rows, padded to a length that many tables share."""

    numbers: Array
    codes: Array
    y: Array
    weight: Array


class Draws(eqx.Module):
    """A member's luck in one epoch."""

    batches: Array
    """Shape (most steps, batch): row numbers."""
    seeds: Array


class Plan(eqx.Module):
    """All that may differ between epochs, folds and trials without compiling again."""

    steps: Array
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

    def epoch(self, member: Member, draws: Draws, rows: Rows, plan: Plan) -> tuple[Member, Array]:
        """The member after one more epoch, and its mean training loss."""

        def advance(at: Array, so_far: tuple[Member, Array]) -> tuple[Member, Array]:
            batch = jax.tree.map(lambda a: a.at[draws.batches[at]].get(mode="clip"), rows)
            moved, loss = self.step(
                so_far[0], batch, draws.seeds[at], plan.learning_rates[at], plan
            )
            return moved, so_far[1] + loss / plan.steps

        return jax.lax.fori_loop(0, plan.steps, advance, (member, jnp.float32(0)))


class Team:
    """An ensemble's members on the device, which go through each epoch together.

    A GPU takes them as one array. A core takes them in turn: it is fastest with one member's
    weights in its cache, and ensembles of every size then share one program.
    """

    def __init__(self, program: Program, weights: Tensors, facts: Tensors) -> None:
        self.program, self.stacked, self.compiled = program, stacks_members(), None
        self.size = len(next(iter(weights.values())))
        # Made in NumPy, since JAX would compile a small program for each array's shape.
        shapes = jax.eval_shape(jax.vmap(program.optimiser().init), weights)
        momentum = jax.tree.map(lambda like: np.zeros(like.shape, like.dtype), shapes)
        self.groups = on_device(self._grouped(Member(weights, facts, momentum)))

    def advance(self, draws: Draws, rows: Rows, plan: Plan) -> float:
        """Train for one epoch, and return the mean loss."""
        calls = [(*own, rows, plan) for own in zip(self.groups, self._grouped(draws), strict=True)]
        if self.compiled is None:
            leaves, structure = jax.tree.flatten(calls[0])
            shapes = tuple((leaf.shape, leaf.dtype) for leaf in leaves)
            self.compiled = _compile(self.program, self.stacked, structure, shapes)
        self.groups, losses = zip(*(self.compiled(*call) for call in calls), strict=True)
        return float(np.mean(losses))

    def learned(self) -> tuple[Tensors, Tensors]:
        """The weights and the facts, with a first axis for the members."""
        join = np.concatenate if self.stacked else np.stack
        parts = [(group.weights, group.facts) for group in self.groups]
        return jax.tree.map(lambda *arrays: join([np.asarray(a) for a in arrays]), *parts)

    def _grouped(self, arrays: Any) -> list[Any]:
        if self.stacked:
            return [arrays]
        return [jax.tree.map(itemgetter(member), arrays) for member in range(self.size)]


def stacks_members() -> bool:
    return bool(device().platform != "cpu")


@lru_cache(maxsize=32)
def _compile(program: Program, stacked: bool, structure: Any, shapes: tuple[Any, ...]) -> Any:
    place = jax.sharding.SingleDeviceSharding(device())
    arguments = structure.unflatten(jax.ShapeDtypeStruct(*each, sharding=place) for each in shapes)
    epoch = jax.vmap(program.epoch, (0, 0, None, None)) if stacked else program.epoch
    with keeping_compiled_code():
        return jax.jit(epoch).lower(*arguments).compile(None if stacked else CPU_OPTIONS)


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
