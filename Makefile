PYTHON ?= python3
CAPTURE ?= examples/corpus/json-server/capture.har.gz
BIN := .venv/bin

.PHONY: serve test lint fidelity interop bench

serve: .venv/.installed
	$(BIN)/rea-sim serve $(CAPTURE)

test: .venv/.dev-installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

fidelity: .venv/.installed
	$(BIN)/python benchmarks/fidelity.py --check

interop: .venv/.dev-installed
	interop/run

bench: .venv/.dev-installed
	benchmarks/run

.venv/.installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.dev-installed: .venv/.installed
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[dev]'
	touch $@
