"""The manual names every command, option, Python name, finding, limit and key of result.json."""

import ast
import dataclasses
import inspect
import re

import pytest
from samples import ROOT

import tabgauge
from tabgauge.api.plots import Plots
from tabgauge.cli.main import tabgauge as group
from tabgauge.models import CATALOGUE
from tabgauge.study.options import Study
from tabgauge.study.result import FORMAT, Part, Result
from tabgauge.tables import limits

# Calls that take a finding's code, and its position among their arguments.
TAKES_CODE = {"finding": 0, "_note_lost": 0, "_without": 3}


def page(name):
    return (ROOT / "docs" / name).read_text("utf-8")


def section(title):
    pattern = rf"^(#+) {title}\n(.*?)(?=^(?!\1#)#+ |\Z)"
    return re.search(pattern, page("reference.md"), re.MULTILINE | re.DOTALL)[2]


def first_cells(text):
    return " ".join(re.findall(r"^\| (.*?) \|", text, re.MULTILINE))


def flags(command):
    names = (name for option in command.params for name in (*option.opts, *option.secondary_opts))
    return {name for name in names if name.startswith("--")}


def codes_in_source():
    """Literal codes, and the tables from which the others are taken."""
    from tabgauge.tables.notes import _WORDING
    from tabgauge.tables.recipes.notes import LEFT_OUT

    found = {*_WORDING, *(code for code, *_ in LEFT_OUT.values()), "dominant-column"}
    for file in (ROOT / "src").rglob("*.py"):
        for call in ast.walk(ast.parse(file.read_bytes())):
            name = isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2]
            if name == "Finding":
                given = [keyword.value for keyword in call.keywords if keyword.arg == "code"]
            else:
                given = call.args[TAKES_CODE[name] :][:1] if name in TAKES_CODE else []
            nodes = (node for value in given for node in ast.walk(value))
            found |= {node.value for node in nodes if isinstance(node, ast.Constant)}
    return {code for code in found if isinstance(code, str)}


@pytest.mark.parametrize("name", group.commands)
def test_each_command_is_listed_with_all_its_options(name):
    assert f"`tabgauge {name} " in section("Commands")
    titles = re.findall(r"^### (.*)", section("Commands"), re.MULTILINE)
    own = [title for title in titles if name in title.split()]
    own += ["Reading options"] * (f"`{name}`" in section("Reading options"))
    listed = set(re.findall(r"`(--[\w-]+)", first_cells("".join(map(section, own)))))
    assert flags(group.commands[name]) <= listed
    sharing = [command for other, command in group.commands.items() if other in own[0].split()]
    assert listed <= set().union(*map(flags, sharing))


def test_stated_defaults_and_models_are_the_real_ones():
    text = section("fit and check")
    for name, field in Study.model_fields.items():
        if type(field.default) in (str, int, float):
            row = re.search(rf"^\| `--{name.replace('_', '-')} .*?` \| `?(.*?)`? \|", text, re.M)
            assert row[1] == str(field.default), name
    ours = {name for name, kind in CATALOGUE.items() if kind.__module__.startswith("tabgauge.")}
    assert ours <= set(re.findall(r"`(\w+)`", text))


def test_the_findings_are_those_of_the_source():
    assert set(re.findall(r"`(.+?)`", first_cells(section("Findings")))) == codes_in_source()


def test_the_python_interface_is_listed():
    for name in tabgauge.__all__:
        assert f"tabgauge.{name}" in section("Python")
    for kind, title in (tabgauge.Run, "Run"), (Plots, "Run"), (tabgauge.Regressor, "Regressor"):
        members = {name for name in vars(kind) if not name.startswith(("_", "set_"))}
        assert members <= set(re.findall(r"`(\w+)", section(title)))
    for parameter in inspect.signature(tabgauge.Regressor).parameters:
        assert f"`{parameter}`" in section("Regressor")


def test_the_signatures_shown_are_the_real_ones():
    for owner, title in (tabgauge, "Python"), (tabgauge.Run, "Run"):
        rows = first_cells(section(title).partition("\n#")[0])
        for name, text in re.findall(r"`(?:tabgauge\.)?([a-z]+)\((.*?)\)`", rows):
            scope = {}
            exec(f"def shown({text}): ...", scope)
            shown = inspect.signature(scope["shown"]).parameters.values()
            real = dict(inspect.signature(getattr(owner, name)).parameters)
            assert [p.name for p in shown] == [n for n in real if n not in ("self", "reading")]
            assert all(p.kind == real[p.name].kind for p in shown), name
            assert all(p.default in (p.empty, real[p.name].default) for p in shown), name


def test_the_study_file_shown_is_valid(tmp_path):
    file = tmp_path / "study.toml"
    file.write_text(re.search(r"```toml\n(.*?)```", section("Study files"), re.DOTALL)[1], "utf-8")
    assert Study.of({}, file).settings == {"lightgbm": {"depth": 3}}


def test_the_keys_of_a_result_are_listed():
    keys = {field.name for kind in (Result, Part) for field in dataclasses.fields(kind)}
    assert keys <= set(re.findall(r"`(\w+)`", first_cells(page("run-folder.md"))))
    assert f"format, now {FORMAT}," in page("run-folder.md")


def test_the_limits_are_stated():
    for name, limit in vars(limits).items():
        if name.startswith("MAX_"):
            shown = f"{limit / 2**30:g} GiB" if name.endswith("BYTES") else f"{limit:,}"
            assert f"| {shown} " in page("running.md"), name
