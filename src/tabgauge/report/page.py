"""Puts the sections into one file that asks the network for nothing."""

import base64
import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from tabgauge.core.text import inert
from tabgauge.report.blocks import Block, Section, Subject
from tabgauge.report.drawing import FONT, THEME
from tabgauge.report.sections import data_section, part_sections, repeat_section
from tabgauge.report.verdict import Verdict, verdict
from tabgauge.report.verdict.checks import run_checks
from tabgauge.report.wording import Voice, clip
from tabgauge.study.result import Result

# Plotly takes 5 MB, and the verdicts and the list of columns at most 2 MB more.
BYTES_FOR_PARTS = 7_500_000


@dataclass(frozen=True)
class Chapter:
    name: str
    verdict: Verdict
    sections: list[Section]
    html: Markup


def render(result: Result, lang: str | None = None) -> str:
    say = Voice(lang or result.lang)
    scripts, policy = _scripts()
    return (
        _templates()
        .get_template("page.html")
        .render(
            say=say,
            result=result,
            checks=run_checks(result, say),
            data=data_section(result, say),
            chapters=list(_chapters(result, say)),
            repeat=repeat_section(result, say),
            theme=THEME,
            style=Markup(f":root{{--font:{FONT}}}\n{_asset('report.css')}"),
            scripts=scripts,
            policy=policy,
        )
    )


def _chapters(result: Result, say: Voice) -> Iterator[Chapter]:
    """Once the file is full, further parts get only their verdict."""
    room, template = BYTES_FOR_PARTS, _templates().get_template("sections.html")
    for number, name in enumerate(result.parts):
        subject = Subject(result, name, say, len(result.parts))
        sections = part_sections(subject) if room > 0 else []
        html = template.render(say=say, sections=sections, suffix=f"-{number + 1}" * (number > 0))
        room -= len(html.encode(errors="replace"))
        if room < 0:
            sections, html = [], ""
        yield Chapter(clip(name), verdict(subject), sections, Markup(html))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("tabgauge.report", "assets"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    templates.filters |= {
        "clip": clip,
        "options": _options,
        "rows": _rows,
        "kind": lambda block: type(block).__name__,
    }
    return templates


def _shown(value: Any) -> Any:
    return inert(value) if type(value) is str else value


def _options(text: str) -> Markup:
    """Sets options such as --drop as code, which also keeps them on one line."""
    return Markup(
        re.sub(r"(?<!\S)--[a-z][a-z-]{1,20}", r"<code>\g<0></code>", str(escape(inert(text))))
    )


def _rows(blocks: Sequence[Block]) -> Iterator[list[Block]]:
    """Half-width cards in pairs. Browsers break one long grid badly across pages."""
    for is_wide, run in groupby(blocks, lambda block: getattr(block, "wide", True)):
        own, size = list(run), 1 if is_wide else 2
        yield from (own[at : at + size] for at in range(0, len(own), size))


@cache
def _scripts() -> tuple[list[Markup], str]:
    """The scripts, and a policy under which the browser runs no others and fetches nothing."""
    plotly = files("plotly").joinpath("package_data", "plotly.min.js").read_text("utf-8")
    scripts = [plotly, _asset("report.js")]
    hashes = [base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in scripts]
    allowed = " ".join(f"'sha256-{each}'" for each in hashes)
    return [Markup(text) for text in scripts], (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; "
        "img-src data: blob:; base-uri 'none'; form-action 'none'"
    )


def _asset(name: str) -> str:
    return files("tabgauge.report").joinpath("assets", name).read_text("utf-8")
