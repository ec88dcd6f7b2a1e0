"""A result as one offline HTML file."""

from tabgauge.study.result import Result


def render(result: Result, lang: str | None = None) -> str:
    return "<!doctype html>"
