PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
BENCH_VENV := .venv-bench

.PHONY: demo test lint build bench fuzz clean

demo: build
	$(BIN)/detscore demo build/demo

test: lint
	$(BIN)/python -m pytest

lint: build $(VENV)/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# ARGS picks workloads and options, as in: make bench ARGS="coco dense --threads 1"
bench: build $(BENCH_VENV)/installed
	PYTHONPATH=src $(BENCH_VENV)/bin/python -m benchmarks $(ARGS)

# Needs clang. ARGS picks targets and a time, as in: make fuzz ARGS="scanner --seconds 60"
fuzz: $(VENV)/dev-installed
	$(BIN)/python -m pip install --quiet atheris
	$(BIN)/python -m fuzz $(ARGS)

build: $(VENV)/built

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "setuptools>=77" "Cython>=3.3"
	$(BIN)/python -m pip install --quiet --no-build-isolation --editable .
	touch $@ $(VENV)/built

$(VENV)/dev-installed: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --no-build-isolation --editable ".[dev]"
	touch $@

$(VENV)/built: $(VENV)/installed setup.py $(wildcard src/detscore/kernels/*.py src/detscore/kernels/*.pxd)
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

$(BENCH_VENV)/installed: benchmarks/requirements.txt
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/python -m pip install --quiet --requirement $<
	touch $@

clean:
	rm -rf build $(VENV) $(BENCH_VENV) src/detscore/kernels/*.so
