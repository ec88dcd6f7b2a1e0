"""A result as one offline HTML file."""

from tabgauge.report.page import render

__all__ = ["render"]
