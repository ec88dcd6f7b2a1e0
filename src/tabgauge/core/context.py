"""What a learner is given beside its table: a seed, and a way to have work done."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, Generic, Protocol, TypeVar

from tabgauge.core.dataset import Dataset
from tabgauge.core.errors import InputError
from tabgauge.core.stored import Stored

T = TypeVar("T")


@dataclass(frozen=True)
class Failure(Stored):
    """Why a task gave no result."""

    message: str
    users_fault: bool = False

    def error(self) -> Exception:
        return InputError(self.message) if self.users_fault else RuntimeError(self.message)


@dataclass(frozen=True)
class Task(Generic[T]):
    """One piece of work on one core. It may run in another process, so `work` must pickle.

    Workers rebuild `data.inputs` from the run's table, so those may differ from it only by a
    choice of rows and columns.
    """

    work: Callable[[Dataset, "Context"], T]
    data: Dataset
    cost: float = 1.0
    """Rough time relative to the tasks that it is run with."""

    def attempt(self, seed: int) -> T | Failure:
        try:
            return self.work(self.data, Context(seed))
        except InputError as error:
            return Failure(str(error), users_fault=True)
        except Exception as error:
            return Failure(f"{type(error).__name__}: {error}")


class Executor(Protocol):
    parallel: bool

    def submit(self, task: Task[Any], seed: int, share: float) -> Future[Any]:
        """Start `task.attempt(seed)`, which is `share` of the whole run."""

    def expect(self, share: float) -> None:
        """Make room in the progress display for work that was not foreseen."""


@dataclass(frozen=True)
class Context:
    """Inside a task there is no executor, so work is parallel at one level only."""

    seed: int = 0
    executor: Executor | None = None
    share: float = 1.0
    """How much of the whole run is done under this context, for the progress display."""
    compare: bool = False
    """Whether the candidates that lost are fitted too, to be scored beside the winner."""

    def portion(self, fraction: float) -> "Context":
        return replace(self, share=self.share * fraction)

    def extra(self, fraction: float) -> "Context":
        """For work on top of what was foreseen."""
        if self.executor is not None:
            self.executor.expect(self.share * fraction)
        return self.portion(fraction)

    def attempt(self, tasks: Sequence[Task[T]]) -> list[T | Failure]:
        if self.executor is None:
            return [task.attempt(self.seed) for task in tasks]
        share_per_cost = self.share / (sum(task.cost for task in tasks) or 1)
        # Longest first, so that no core idles while the last task runs.
        started = {
            number: self.executor.submit(task, self.seed, task.cost * share_per_cost)
            for number, task in sorted(enumerate(tasks), key=lambda pair: -pair[1].cost)
        }
        return [started[number].result() for number in range(len(tasks))]

    def run(self, tasks: Sequence[Task[T]]) -> list[T]:
        """The tasks' results, or the first failure as an error."""
        if self.executor is None:
            return [task.work(task.data, Context(self.seed)) for task in tasks]
        results = []
        for result in self.attempt(tasks):
            if isinstance(result, Failure):
                raise result.error()
            results.append(result)
        return results

    def together(self, plans: Sequence[Callable[["Context"], T]]) -> list[T]:
        """Follow several plans at once. A plan does little itself, and mostly waits on tasks."""
        each = self.portion(1 / max(len(plans), 1))
        if self.executor is None or not self.executor.parallel or len(plans) < 2:
            return [plan(each) for plan in plans]
        threads = ThreadPoolExecutor(len(plans))
        try:
            return list(threads.map(lambda plan: plan(each), plans))
        finally:
            threads.shutdown(wait=False)
