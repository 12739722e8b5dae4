# Each target sets up what it needs on first use, in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-neural lint wheel peers

demo: .venv/.app
	$(BIN)/semilatent app $(ARGS)

test: .venv/.dev
	$(BIN)/pytest $(ARGS)

# The tests that run DINOv2. The extra stays out of .venv, where it would change the defaults.
test-neural: .venv-neural/.dev
	.venv-neural/bin/pytest -m neural $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: .venv/.dev
	$(BIN)/hatchling build -t wheel

# The libraries that benchmarks/ compares with.
peers: .venv/.dev
	$(BIN)/pip install --quiet --editable ".[peers]"

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/.app

.venv-neural/.dev: pyproject.toml
	$(PYTHON) -m venv .venv-neural
	.venv-neural/bin/pip install --quiet torch==2.13.0 --editable ".[dev,neural]"
	touch $@
