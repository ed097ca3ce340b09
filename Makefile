PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
SERVERS ?= $(CURDIR)/build/servers
RIVALS ?= $(CURDIR)/build/rivals
export PATH := $(CURDIR)/$(BIN):$(PATH):$(SERVERS)/bin

.PHONY: demo test test-slow test-rivals servers lint pins reference benchmarks gpu models

demo: $(VENV)/.installed
	@$(BIN)/wavelens init . > /dev/null
	@test -n "$$(ls data/raw/radar)" || $(BIN)/wavelens simulate radar --seed 5  # with a storm to test on
	@test -n "$$(ls data/raw/sar/images)" || $(BIN)/wavelens simulate sar
	$(BIN)/dvc repro
	@echo
	@$(BIN)/wavelens status

# With a test on each core, PyTorch's own threads would only wait for each other.
test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal -m "not slow and not rivals"

test-slow: $(VENV)/.installed
	$(BIN)/pytest -n 2 --dist worksteal -m "slow and not rivals"

test-rivals: $(VENV)/.installed $(RIVALS)/.installed
	PYTHONPATH="$(RIVALS)" $(BIN)/pytest -n 2 --dist worksteal -m rivals

# PostgreSQL, an S3 server and Compose, for the tests that otherwise skip.
servers:
	micromamba create --quiet --yes --prefix "$(SERVERS)" --channel conda-forge \
		postgresql=18 seaweedfs=4.18 docker-compose=5

# The built-in models, from a seed. An interrupted run carries on from build/models.
models: $(VENV)/.installed
	$(BIN)/python -m wavelens.wave_height.pretraining
	$(BIN)/python -m wavelens.internal_waves.pretraining

reference: $(VENV)/.installed
	$(BIN)/python docs/make_reference.py

benchmarks: $(VENV)/.installed
	$(BIN)/python -m benchmarks

# With whatever Python has PyTorch and SciPy: nothing is installed.
gpu:
	PYTHONPATH=src $(PYTHON) -m benchmarks networks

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

# The rivals extra, laid over the environment. PyPI's torchvision needs PyPI's own, larger PyTorch.
# From 2.19, httpx2 overflows on a very long HF_HUB_ETAG_TIMEOUT.
$(RIVALS)/.installed: | $(VENV)/.installed
	mkdir -p "$(RIVALS)"
	grep -E '^(numpy|pillow|safetensors|fsspec)==' constraints.txt > "$(RIVALS)/constraints.txt"
	$(BIN)/pip install --quiet --no-compile --target "$(RIVALS)" --constraint "$(RIVALS)/constraints.txt" \
		torch==2.14.1 torchvision==0.29.1 segmentation-models-pytorch==0.5.0 \
		timm==1.1.0 huggingface-hub==2.10.0 httpx2==2.18.5
	@touch "$@"
