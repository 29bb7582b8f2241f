PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test test-slow lint format proto constraints bench

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/uv || ($(PYTHON) -m venv .venv && $(BIN)/pip install --quiet --constraint constraints.txt uv)
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint constraints.txt --editable . --group dev
	touch $@

demo: $(INSTALLED)
	$(BIN)/playhead demo

test: $(INSTALLED)
	$(BIN)/pytest -q -m "not slow" -n auto

test-slow: $(INSTALLED)
	$(BIN)/pytest -q -m slow -n 2 --timeout 1200

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

proto: $(INSTALLED)
	$(BIN)/python -m grpc_tools.protoc -Iplayhead/proto=proto/playhead --python_out=src --pyi_out=src proto/playhead/v1/*.proto

constraints:
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate --group dev pyproject.toml --output-file constraints.txt

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks
