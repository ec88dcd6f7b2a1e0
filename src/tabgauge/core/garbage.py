"""For a process that is ours alone: the command, or a worker."""

import atexit
import gc


def collect_seldom() -> None:
    """Full collections, during the imports and at exit, would take a third of a short command."""
    gc.set_threshold(*gc.get_threshold()[:2], 1_000)
    atexit.register(gc.freeze)
