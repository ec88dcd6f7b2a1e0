"""How to run it again."""

from tabgauge.report.blocks import Code, Section
from tabgauge.report.wording import Voice, clip
from tabgauge.study.result import Result


def repeat_section(result: Result, say: Voice) -> Section:
    has_recipes = any(part.recipes for part in result.parts.values())
    new = "--recipes NEW_LINES.csv" if has_recipes and "recipes = " in result.study else "NEW.csv"
    table = "" if result.study.startswith("table = ") else "TABLE "
    commands = [
        say("# Repeat this run", "# 같은 분석 다시 실행"),
        f"tabgauge fit {table}--study RUN/study.toml",
        say("\n# Predict new rows, with intervals", "\n# 새 행의 예측값과 구간"),
        f"tabgauge predict RUN {new}",
        say("\n# Explain each of their predictions", "\n# 각 예측의 열별 기여도"),
        f"tabgauge explain RUN {new}",
    ]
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
            Code(say("Commands", "명령"), "\n".join(commands)),
            Code("study.toml", clip(result.study.strip(), 6_000)),
        ],
    )
