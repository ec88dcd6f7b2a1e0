import time

import pytest
from samples import plant


@pytest.fixture
def table(tmp_path):
    plant().to_csv(tmp_path / "plant.csv", index=False)
    return tmp_path / "plant.csv"


@pytest.fixture(scope="session")
def wait_until():
    def wait_until(condition):
        for _ in range(3_000):
            if condition():
                return
            time.sleep(0.1)
        pytest.fail("What the test waited for never happened.")

    return wait_until
