PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install -qq --constraint constraints.txt $(PIP_OPTIONS)
TEST_PROCESSES ?= 2
PYTEST := $(BIN)/pytest --numprocesses $(TEST_PROCESSES) --dist loadfile

# The tests start many processes, each of which would compile our sources again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: serve install kernels test test-cluster lint format chaos scale fuzz calibrate trust coverage misfit bench constraints

serve: $(VENV)/.runtime  ## Start the service. ARGS="--port 9000" passes options.
	$(BIN)/drawbridge serve $(ARGS)

install: $(VENV)/.dev  ## Drawbridge and its development tools, in .venv.

kernels: $(VENV)/.dev  ## Fill Numba's cache, so that processes which start together do not each compile the kernels.
	$(BIN)/python -c "from drawbridge.samplers.warm import warm_up; warm_up()"

test: kernels  ## The quick tests. Those that need a missing program, such as R, are skipped unless CI is set.
	$(PYTEST) $(ARGS)

test-cluster: kernels  ## The service's tests again, on PostgreSQL and S3. Needs PostgreSQL's server programs.
	$(PYTEST) tests/app --ignore tests/app/exports -m "not needs" --cluster $(ARGS)

lint: $(VENV)/.dev  ## Format, lint, types and import rules.
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

chaos: $(VENV)/.dev  ## Two owners' 1,000 jobs through each mode, under kills, outages, damage and racing deletes.
	$(BIN)/python -m tests.app.chaos $(ARGS)

scale: $(VENV)/.dev  ## Memory and responsiveness under a 2 GB result and a 50 MB upload, and the time to cancel.
	$(BIN)/python -m tests.app.cancelling
	$(BIN)/python -m tests.app.scale $(ARGS)

fuzz: $(VENV)/.dev  ## Schemathesis against the OpenAPI document, at length.
	FUZZ_EXAMPLES=200 $(BIN)/pytest tests/app/api/test_openapi.py -k schemathesis -s

calibrate: $(VENV)/.dev  ## Simulation-based calibration of each sampler.
	$(BIN)/python -m tests.calibration $(ARGS)

coverage: $(VENV)/.dev  ## How often the ready-made families' intervals hold the truth. ARGS=ab_test narrows it.
	$(BIN)/python -m tests.coverage $(ARGS)

misfit: $(VENV)/.dev  ## False alarms, power and cost of the checks of fit.
	$(BIN)/python -m tests.misfit $(ARGS)

trust: kernels  ## Generated hard targets with exact answers: none may be wrong and called converged.
	$(BIN)/python -m tests.trust $(ARGS)

bench: $(VENV)/.dev  ## Speed beside other samplers.
	$(BIN)/python -m benchmarks $(ARGS)

constraints: $(VENV)/.dev  ## Pin what pyproject.toml has gained. ARGS=--upgrade moves every pin.
	$(BIN)/uv pip compile pyproject.toml --quiet --all-extras --universal --python-version $(PYTHON_VERSION) \
		--no-annotate --custom-compile-command "make constraints" --output-file constraints.txt $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Drawbridge into $(VENV)"
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing Drawbridge and its development tools into $(VENV)"
	$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/.runtime
