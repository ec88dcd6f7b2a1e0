PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: $(BIN)/.installed
	$(BIN)/tabgauge fit examples/mpg.csv --target mpg --drop name --out mpg_run

test: $(BIN)/.installed
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile

lint: $(BIN)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
