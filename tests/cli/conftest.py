import pytest
from samples import plant


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def table(tmp_path):
    plant().to_csv(tmp_path / "plant.csv", index=False)
    return "plant.csv"
