"""A run over HTTP: predictions, explanations and a what-if page. It needs the `serve` extra."""

from tabgauge.server.access import Access
from tabgauge.server.app import create_app
from tabgauge.server.listening import serve

__all__ = ["Access", "create_app", "serve"]
