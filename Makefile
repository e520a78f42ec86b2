PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

# uv installs many times faster than pip, but does not know of a mirror in pip's settings.
install = $(BIN)/uv pip install --python $(BIN)/python $(PINNED) $(1) \
	|| $(BIN)/pip install $(PINNED) $(1)
PINNED := --quiet --constraint constraints.txt --editable
# uv compiles nothing, so Python has to be free to save the bytecode of what it imports.
unexport PYTHONDONTWRITEBYTECODE

PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-all lint benchmark constraints

demo: $(VENV)/.installed
	$(BIN)/clinical-evals demo

test: $(VENV)/.installed-dev
	$(PYTEST) -m 'not slow' $(ONLY)

test-all: $(VENV)/.installed-dev
	$(PYTEST) $(ONLY)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

benchmark: $(VENV)/.installed-dev
	$(BIN)/python -m benchmarks $(ONLY)

# Also raises the upper bound on Inspect to its newest release. Run `make test-all` afterwards.
constraints: | $(BIN)/uv
	perl -pi -e 's/(inspect-ai>=[\d.]+),<=[\d.]+/$$1/' pyproject.toml
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --upgrade \
		--no-header --no-annotate --quiet --output-file constraints.txt
	NEWEST=$$(sed -n 's/^inspect-ai==//p' constraints.txt) \
		perl -pi -e 's/(inspect-ai>=[\d.]+)/$$1,<=$$ENV{NEWEST}/' pyproject.toml

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet uv

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(call install,.)
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(call install,'.[dev]')
	touch $@ $(VENV)/.installed
