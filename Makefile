PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test test-slow lint pins

demo: $(VENV)/.installed
	@$(BIN)/wavelens init . > /dev/null
	@test -n "$$(ls data/raw/radar)" || $(BIN)/wavelens simulate radar
	@test -n "$$(ls data/raw/sar/images)" || $(BIN)/wavelens simulate sar
	$(BIN)/dvc repro
	@echo
	@$(BIN)/wavelens status

test: lint
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow"

test-slow: $(VENV)/.installed
	$(BIN)/pytest -n 2 --dist worksteal -m slow

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# The newest versions that pyproject.toml allows, but for PyTorch. Its own dependencies differ
# between its CPU and CUDA builds, so those stay unpinned.
pins:
	$(PYTHON) -m venv --clear build/pins
	build/pins/bin/pip install --quiet $$(grep ^torch== constraints.txt) '.[dev]'
	build/pins/bin/pip freeze | grep -vE '^(wavelens|nvidia|cuda|triton)' | sed 's/+.*//' > constraints.txt

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
