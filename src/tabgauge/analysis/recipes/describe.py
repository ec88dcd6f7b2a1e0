"""Everything that the report shows about recipes."""

from collections.abc import Sequence
from dataclasses import astuple
from functools import partial

import numpy as np

from tabgauge.analysis.recipes.book import RecipeBook
from tabgauge.analysis.recipes.codebook import codebook, compare_batches, linear_relations, totals
from tabgauge.analysis.recipes.summary import RecipeSummary, Trace
from tabgauge.analysis.recipes.top_codes import top_study
from tabgauge.analysis.recipes.traces import WAYS, is_logged, trace
from tabgauge.core.context import Context, Task
from tabgauge.core.dataset import Dataset
from tabgauge.core.inputs import Floats
from tabgauge.core.learner import Model
from tabgauge.core.schema import Schema
from tabgauge.evaluation.evaluate import Evaluation

TRACED = {"quick": 6, "standard": 20, "thorough": 40}


def describe_recipes(
    evaluation: Evaluation,
    shipped: Model,
    book: RecipeBook,
    schema: Schema,
    context: Context,
    *,
    effort: str,
    batches: np.ndarray | None = None,
    important: Sequence[str] = (),
) -> RecipeSummary:
    """`important` ranks the columns; without it, their correlation with the target does."""
    log = is_logged(shipped)
    target = np.log(book.target) if log else book.target
    codes = _ranked(book, target, important)[: TRACED[effort]]
    top = top_study(evaluation, schema, log, effort, context.portion(0.9))
    (traces,) = context.portion(0.1).run([Task(partial(_traces, shipped, codes), evaluation.data)])
    return RecipeSummary(
        log,
        totals(book),
        codebook(book, target),
        compare_batches(book, batches),
        top,
        tuple(Trace(*fields) for fields in traces),
    )


def _ranked(book: RecipeBook, target: Floats, important: Sequence[str]) -> list[str]:
    strength = np.nan_to_num(np.abs(linear_relations(book, target)[1]))
    ranked = [*important, *(book.codes[at] for at in np.argsort(-strength, kind="stable"))]
    places = book.amounts.positions
    return [code for code in dict.fromkeys(ranked) if code in places and book.usage[places[code]]]


def _traces(model: Model, codes: list[str], data: Dataset, context: Context) -> list[tuple]:
    book = RecipeBook.of(data, data.rows.astype(str).tolist())
    return [astuple(trace(book, model, code, how)) for code in codes for how in WAYS]
