"""From options to the one learner that is scored and shipped."""

from dataclasses import dataclass, replace
from typing import Any

from tabgauge.core.context import Context
from tabgauge.core.dataset import Dataset
from tabgauge.core.errors import InputError
from tabgauge.core.learner import Learner, Model, inner_folds
from tabgauge.evaluation.metrics import Error
from tabgauge.models import create
from tabgauge.models.boosting import Booster
from tabgauge.models.candidate import Candidate
from tabgauge.models.foreign import Foreign
from tabgauge.steps.bounds import Capped, KeptPositive, NaturallyBounded
from tabgauge.steps.grades import Grades, RareGradesWeighted
from tabgauge.steps.intervals import Calibrating
from tabgauge.steps.portfolio import Portfolio
from tabgauge.steps.select import Selecting, Selector
from tabgauge.steps.transform import LogIfSkewed, LogTarget, wants_log
from tabgauge.steps.tune import Tuned
from tabgauge.study.defaults import EFFORTS, SELECTED_COLUMNS, default_candidates, sized
from tabgauge.study.options import Study

RARE_GRADES = " (rare grades)"
SHORT = 500


@dataclass(frozen=True)
class EitherScale(Learner):
    """Whether to take the log is decided from the training rows, like everything else."""

    plain: Learner
    logged: Learner

    def fit(self, train: Dataset, context: Context) -> Model:
        return (self.logged if wants_log(train.target) else self.plain).fit(train, context)


@dataclass(frozen=True, eq=False)
class Plan:
    study: Study
    data: Dataset
    """Only its shape is looked at."""
    ingredients: Any = None

    def learner(self) -> Learner:
        if self.scale == "auto":
            return EitherScale(self._on_scale(log=False), self._on_scale(log=True))
        return self._on_scale(log=self.scale == "log")

    @property
    def scale(self) -> str:
        is_implied = self.study.transform == "auto" and self.study.metric == "rmse_log"
        scale = "log" if is_implied else self.study.transform
        for name, own in self.study.settings.items():
            if own.get("output", "unbounded") != "unbounded":
                if scale == "log":
                    raise InputError(
                        f"{name}.output is a range in the target's units, so it cannot go with "
                        "a log. Drop one of the two."
                    )
                return "none"
        return scale

    @property
    def inner_folds(self) -> int:
        """On a short table each row left out costs accuracy, which would widen the intervals."""
        study = self.study
        is_cheap = len(self.data) <= SHORT and not (study.models or study.select)
        count = EFFORTS[study.effort].inner_folds
        return 2 * count if is_cheap and study.effort != "quick" else count

    def candidates(self) -> dict[str, Learner]:
        study, shape = self.study, self._shape
        if study.models:
            chosen = _distinctly_named([self._requested(model) for model in study.models])
        else:
            chosen = default_candidates(shape, study.effort, study.select, self.ingredients)
        for name, settings in study.settings.items():
            checked = create(name, settings)
            if type(chosen.get(name)) is not type(checked):
                raise InputError(f"There are settings for {name}, so name it in --models.")
            own = {key: getattr(checked, key) for key in settings}
            chosen[name] = replace(chosen[name], **own)  # type: ignore[type-var]
        return chosen

    def trials(self, candidate: Learner) -> int:
        """As many as the effort allows at this table's size; a count, so that runs repeat."""
        if not isinstance(candidate, Candidate) or not candidate.space:
            return 0
        if self.study.trials is not None:
            return self.study.trials
        effort = EFFORTS[self.study.effort]
        is_asked = self.study.models or (self.study.select and isinstance(candidate, Booster))
        budget = effort.search_seconds * (10 if is_asked else 1)
        folds = len(inner_folds(self.data, 0, self.inner_folds))
        return min(int(budget / (folds * candidate.cost(self._shape))), effort.trials)

    @property
    def _shape(self) -> Dataset:
        names = self.data.inputs.names
        return self.data.select(names[:SELECTED_COLUMNS]) if self.study.select else self.data

    def _requested(self, model: Any) -> tuple[str, Learner]:
        if isinstance(model, str):
            return model, sized(create(model), self._shape, self.study.effort, self.ingredients)
        name, model = model if isinstance(model, tuple) else (type(model).__name__, model)
        if isinstance(model, Learner):
            return name, model
        if not (hasattr(model, "fit") and hasattr(model, "get_params")):
            raise InputError(f"A model is a name or a scikit-learn regressor, not {model!r}.")
        return name, Foreign(model)

    def _on_scale(self, log: bool) -> Learner:
        study = self.study
        metric = study.metric or ("macro_f1" if study.grades else "rmse_log" if log else "rmse")
        # For an error in logs, everything happens on the log scale. Otherwise each candidate
        # learns there alone, and they are compared and blended in the target's units.
        all_in_logs = log and metric == "rmse_log"
        error: Error = "rmse" if all_in_logs or metric == "macro_f1" else metric
        grades = Grades(study.grades, study.cuts == "learned") if study.grades else None
        selector = Selector(study.constant_share, study.correlation, study.tolerance)
        selects_alone = study.select and study.ranking == "permutation"

        plain = self.candidates()
        candidates: dict[str, Learner] = {}
        for name, candidate in (plain | self._for_rare_grades(plain, metric)).items():
            learner = candidate
            if isinstance(candidate, Candidate) and (trials := self.trials(candidate)):
                fixed = tuple(study.settings.get(name.removesuffix(RARE_GRADES), ()))
                own_error: Error = "rmse" if log and error == "rmse_log" else error
                learner = Tuned(candidate, trials, own_error, study.margin, fixed)
            if selects_alone:
                learner = Selecting(learner, replace(selector, judge=candidate))
            if log and not all_in_logs:
                learner = LogTarget(learner, 1.0 if metric == "mae" else None)
                learner = Capped(learner) if len(plain) > 1 else learner
            if name.endswith(RARE_GRADES):
                learner = RareGradesWeighted(learner, study.grades)
            candidates[name] = learner
        if not (all_in_logs or selects_alone):
            candidates |= self._on_other_scale(plain, log)

        boosters = [name for name, candidate in plain.items() if isinstance(candidate, Booster)]
        averaged = list(plain) if study.combine == "average" else boosters if study.select else []
        procedure: Learner = Portfolio(
            candidates,
            error,
            study.combine,
            grades if metric == "macro_f1" else None,
            tuple(averaged),
        )
        if study.select and not selects_alone:
            procedure = Selecting(procedure, replace(selector, log=log and not all_in_logs))
        if all_in_logs:
            procedure = LogTarget(procedure)
        if self.scale == "auto":
            procedure = NaturallyBounded(procedure)
        return Calibrating(procedure, log, grades, self.inner_folds)

    def _on_other_scale(self, plain: dict[str, Learner], log: bool) -> dict[str, Learner]:
        """Where the scale was our guess, the blend gets to weigh the other one too."""
        study = self.study
        if study.models or self.scale != "auto" or study.effort == "quick":
            return {}
        if log:
            return {
                f"{n} (no log)": KeptPositive(plain[n]) for n in ("gp", "lightgbm") if n in plain
            }
        factor = 1.0 if study.metric == "mae" else None
        return {"gp (log)": Capped(LogIfSkewed(plain["gp"], factor))} if "gp" in plain else {}

    def _for_rare_grades(self, plain: dict[str, Learner], metric: str) -> dict[str, Learner]:
        """A booster that weights rare grades, which gets weight in the blend only if it helps."""
        if metric != "macro_f1" or self.study.cuts == "fixed":
            return {}
        boosters = [name for name, candidate in plain.items() if isinstance(candidate, Booster)]
        return {name + RARE_GRADES: plain[name] for name in boosters[:1]}


def _distinctly_named(pairs: list[tuple[str, Learner]]) -> dict[str, Learner]:
    named: dict[str, Learner] = {}
    for name, learner in pairs:
        if named.get(name) != learner:
            named[name if name not in named else f"{name} {len(named) + 1}"] = learner
    return named
