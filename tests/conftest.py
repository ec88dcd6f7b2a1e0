import sys

import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(autouse=True, scope="session")
def _one_thread():
    """Test processes run side by side, so library threads would only compete."""
    import scipy.linalg  # noqa: F401

    with threadpool_limits(1):
        yield


@pytest.fixture
def cli(monkeypatch, capfd):
    """Run the command in this process, and get its status, output and error output."""
    from tabgauge.cli.main import main

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["tabgauge", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capfd.readouterr()

    return run
