"""How to run it again."""

import re

from tabgauge.report.blocks import Code, Section
from tabgauge.report.wording import Voice, clip
from tabgauge.study.result import Result


def repeat_section(result: Result, say: Voice) -> Section:
    has_recipes = any(part.recipes for part in result.parts.values())
    new = "NEW.csv"
    if re.search(r"^recipes = ", result.study, re.M):
        has_settings = any(c.role in ("input", "by") and c.kind != "amount" for c in result.columns)
        new = "NEW.csv " * has_settings + "--recipes NEW_LINES.csv"
    table = "" if result.study.startswith("table = ") else "TABLE "
    commands = {
        f"fit {table}--study RUN/study.toml": say("Repeat this run", "같은 분석 다시 실행"),
        f"predict RUN {new}": say("Predict new rows, with intervals", "새 행의 예측값과 구간"),
        f"explain RUN {new}": say("Explain each of their predictions", "각 예측의 열별 기여도"),
    }
    if has_recipes:
        commands["design RUN --goal VALUE"] = say("Propose recipes", "목표에 맞는 처방 제안")
    script = "\n\n".join(f"# {why}\ntabgauge {command}" for command, why in commands.items())
    return Section(
        "repeat",
        say("Repeat", "재현"),
        say(
            f"With the same table and tabgauge {result.version}, the study file gives the same result. "
            "RUN stands for the folder that this report was saved in.",
            f"같은 표와 같은 버전(tabgauge {result.version})에서 스터디 파일을 실행하면 같은 결과가 "
            "나옵니다. RUN은 이 보고서가 저장된 폴더입니다.",
        ),
        [
            Code(say("Commands", "명령"), script),
            Code("study.toml", _lists_in_line(clip(result.study.strip(), 6_000))),
        ],
    )


def _lists_in_line(toml: str) -> str:
    return toml.replace("[\n    ", "[").replace(",\n    ", ", ").replace(",\n]", "]")
