PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
BENCH_VENV := .venv-bench
FRAMEWORKS_VENV := .venv-frameworks

.PHONY: demo test browser test-frameworks lint build bench bench-frameworks fuzz clean

demo: build
	$(BIN)/detscore demo build/demo
	@echo "To type detscore commands yourself, first run: source $(BIN)/activate"

test: lint browser
	$(BIN)/python -m pytest

# The report's tests drive Chromium. Where it cannot be installed they are skipped, or fail in CI.
browser:
	@if [ -z "$$DETSCORE_CHROMIUM" ] && ! command -v chromium >/dev/null \
		&& [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
		apt-get update -qq; DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
			chromium >/dev/null || echo "Chromium could not be installed."; \
	fi

# Installs torch and the training libraries (about 6 GB), and downloads a DETR model.
test-frameworks: build $(FRAMEWORKS_VENV)/installed
	$(FRAMEWORKS_VENV)/bin/python -m pytest -W ignore tests/frameworks $(ARGS)

lint: build $(VENV)/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# ARGS picks workloads and options, as in: make bench ARGS="coco dense --threads 1"
bench: build $(BENCH_VENV)/installed
	$(BENCH_VENV)/bin/python -m compileall -q src
	PYTHONPATH=src $(BENCH_VENV)/bin/python -m benchmarks $(ARGS)

# Needs clang. ARGS picks targets and a time, as in: make fuzz ARGS="scanner --seconds 60"
fuzz: $(VENV)/dev-installed
	$(BIN)/python -m pip install --quiet atheris
	$(BIN)/python -m fuzz $(ARGS)

bench-frameworks: build $(FRAMEWORKS_VENV)/installed
	$(FRAMEWORKS_VENV)/bin/python -m benchmarks torchmetrics $(ARGS)

# A second make, so that it sees the stamp that installing leaves and does not compile again.
build: $(VENV)/installed
	@$(MAKE) --silent $(VENV)/built

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet "setuptools>=77" "Cython>=3.3"
	@echo "Installing and compiling, which takes about a minute."
	$(BIN)/python -m pip install --quiet --no-build-isolation --editable ".[report,tables]"
	touch $@ $(VENV)/built

$(VENV)/dev-installed: $(VENV)/installed
	$(BIN)/python -m pip install --quiet --no-build-isolation --editable ".[dev]"
	touch $@

$(VENV)/built: setup.py $(wildcard src/detscore/kernels/*.py src/detscore/kernels/*.pxd)
	$(BIN)/python setup.py --quiet build_ext --inplace
	touch $@

$(BENCH_VENV)/installed: benchmarks/requirements.txt
	$(PYTHON) -m venv $(BENCH_VENV)
	$(BENCH_VENV)/bin/python -m pip install --quiet --requirement $<
	touch $@

$(FRAMEWORKS_VENV)/installed: tests/frameworks/requirements.txt pyproject.toml
	$(PYTHON) -m venv $(FRAMEWORKS_VENV)
	$(FRAMEWORKS_VENV)/bin/python -m pip install --quiet --requirement $< --editable .
	touch $@

clean:
	rm -rf build $(VENV) $(BENCH_VENV) $(FRAMEWORKS_VENV) src/detscore/kernels/*.so
