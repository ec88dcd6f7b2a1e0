"""The package as users get it. Its dependencies are those that are already installed."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from samples import EXAMPLES, ROOT

PACKAGE = ROOT / "src" / "tabgauge"
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
OFFLINE = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir"]
# Installed by the library that we name, at the version that it needs.
COMES_WITH = {
    "jaxlib": "jax",
    "distributed": "dask",
    "starlette": "fastapi",
    "markupsafe": "jinja2",
    "pydantic_core": "pydantic",
    "typing_extensions": "pydantic",
}


def run(*line, **options):
    ended = subprocess.run(line, capture_output=True, encoding="utf-8", **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def files(package):
    found = (path for path in package.rglob("*") if "__pycache__" not in path.parts)
    return {path.relative_to(package) for path in found if path.is_file()}


@pytest.fixture
def repository(tmp_path):
    copy = tmp_path / "repository"
    shutil.copytree(ROOT / "src", copy / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    return copy


def as_wheel(repository):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", repository.parent, repository)
    return next(repository.parent.glob("*.whl"))


def as_git_url(repository):
    git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *step)
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("packed", [as_wheel, as_git_url])
def test_it_installs_outside_the_checkout_and_runs_the_main_job(packed, repository, tmp_path):
    site, expected = tmp_path / "site", files(repository / "src" / "tabgauge")
    run(*PIP, "install", *OFFLINE, "--no-compile", "--target", site, packed(repository))
    shutil.rmtree(repository)
    assert files(site / "tabgauge") == expected

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    where = run(sys.executable, "-c", "import tabgauge; print(tabgauge.__file__)", **outside)
    assert where.startswith(str(site))
    command, table = [sys.executable, site / "bin" / "tabgauge"], EXAMPLES / "mpg.csv"
    options = ["--target=mpg", "--drop=name", "--models=ridge", "--effort=quick", "--jobs=1"]
    assert "RMSE" in run(*command, "fit", table, *options, **outside)
    assert (tmp_path / "mpg_run" / "report.html").exists()
    assert len(run(*command, "predict", "mpg_run", table, **outside).splitlines()) == 393


def test_every_library_that_the_source_imports_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = project["optional-dependencies"]
    lines = project["dependencies"] + extras["serve"] + extras["cluster"]
    declared = {re.match(r"[\w-]+", line)[0] for line in lines}
    imported = set()
    for file in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                name = node.module if isinstance(node, ast.ImportFrom) else node.names[0].name
                imported.add(name.partition(".")[0])
    owners = packages_distributions()
    for module in imported - sys.stdlib_module_names - {"tabgauge"}:
        names = {name.lower().replace("_", "-") for name in owners[module]}
        assert declared & {*names, COMES_WITH.get(module)}, module
