"""What the model depends on, from all the rows down to one."""

from tabgauge.report.blocks import Block, Caution, Heading, Section, Subject
from tabgauge.report.sections import dependence, importance, shap, waterfall

CURVES, SURFACES = 10, 2


def explanations_section(subject: Subject) -> Section:
    say, explained = subject.say, subject.part.explanations
    caution = say(
        "Importance is dependence, not cause. It shows what the model uses to predict; changing "
        "a column in the real process may not change the outcome. Only an experiment shows that.",
        "중요도는 의존 관계이지 인과 관계가 아닙니다. 모델이 예측에 무엇을 쓰는지 보여 줄 뿐이며, 실제 "
        "공정에서 그 값을 바꿔도 결과는 달라지지 않을 수 있습니다. 원인은 실험으로 확인해야 합니다.",
    )
    if not subject.part.beats_baseline:
        caution += say(
            " This model does not clearly beat the mean, so what follows may be noise.",
            " 이 모델은 평균 예측보다 낫지 않으므로 아래 내용은 우연의 결과일 수 있습니다.",
        )
    blocks: list[Block] = [Caution(caution), importance.of_columns(subject), shap.bar(subject)]
    if explained.importance.groups:
        blocks.append(importance.of_groups(subject))
    blocks += [
        shap.beeswarm(subject),
        waterfall.heading(subject),
        waterfall.of_sample(subject),
    ]
    if explained.sensitivity.slopes:
        blocks.append(dependence.sensitivity(subject, explained.sensitivity))
    blocks += [*_curves(subject), *_surfaces(subject)]
    lead = say(
        f"Which columns the predictions of {subject.target} depend on, and how.",
        f"{subject.target} 예측이 어떤 열에 어떻게 의존하는지 보여 줍니다.",
    )
    return Section("explanations", say("Explanations", "모델 해석"), lead, blocks)


def _curves(subject: Subject) -> list[Block]:
    say = subject.say
    # An ingredient cannot move alone, so it has a trace among the recipes instead.
    curves = [curve for curve in subject.part.explanations.dependences if curve.kind != "amount"]
    text = say(
        "One column is set to each value in turn, within its usual range, while the others stay "
        "as they are. Where columns move together, some of these combinations never occur.",
        "다른 열은 그대로 두고 한 열의 값만 관측된 범위 안에서 바꿔 본 결과입니다. 함께 움직이는 열이 "
        "있으면 실제로는 나오지 않는 조합도 포함됩니다.",
    )
    figures = [dependence.curve(subject, curve) for curve in curves[: subject.most(CURVES, 2)]]
    return [Heading(say("The shape of each effect", "열별 영향의 형태"), text), *figures] * bool(
        figures
    )


def _surfaces(subject: Subject) -> list[Block]:
    say, surfaces = subject.say, subject.part.explanations.surfaces[: subject.most(SURFACES)]
    text = say(
        "The pairs in which one column's effect depends most on the other. An interaction is how "
        f"far, in units of {subject.target}, the pair typically strays from the sum of its two effects.",
        "한 열의 영향이 다른 열의 값에 따라 가장 많이 달라지는 쌍입니다. 상호작용 크기는 두 열의 영향을 "
        f"단순히 더한 값에서 보통 얼마나 벗어나는지를 {subject.target} 단위로 나타낸 것입니다.",
    )
    figures = [dependence.surface(subject, surface) for surface in surfaces]
    return [Heading(say("Two columns together", "두 열의 상호작용"), text), *figures] * bool(
        figures
    )
