PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PACKAGES := $(dir $(filter-out tests/%,$(wildcard */__init__.py)))

SYSTEM_TESTS := tests/cluster tests/faults tests/dashboard $(wildcard tests/validation/test_job*.py) tests/validation/test_isolation.py

.PHONY: demo test test-system test-gpu test-trainers lint docs catalog sample

demo: $(VENV)/.base
	$(BIN)/kernelindex demo $(ARGS)

# Tests start hundreds of processes, some of which may not write bytecode.
test: TESTS := $(addprefix --ignore=,$(SYSTEM_TESTS))
test-system: TESTS := $(SYSTEM_TESTS)
test test-system: $(VENV)/.test
	$(BIN)/python -m compileall -q $(PACKAGES)
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder $(TESTS) $(ARGS)

# The validator's tests on the gpu back end. They fail on a machine without a CUDA GPU.
test-gpu: $(VENV)/.test
	KERNELINDEX_TEST_BACKEND=gpu $(BIN)/pytest $(ARGS) \
	    $(foreach name,cases planted_edits solutions other_releases patches tolerances reproducer other_shapes tasks process_reuse screening timing_gpu deriving_gpu recompiling recompiling_trace cleaned_code,tests/validation/test_$(name).py)

# The exports in `datasets` and TRL, on the CPU.
test-trainers: $(VENV)/.trainers
	$(BIN)/pytest tests/clients/trainers.py $(ARGS)

# mypy and import-linter need the checkout under the package's name.
lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	folder=$$(mktemp -d) && ln -s "$(CURDIR)" $$folder/kernelindex && cd $$folder && \
	"$(abspath $(BIN))/mypy" --config-file kernelindex/pyproject.toml --cache-dir "$(CURDIR)/.mypy_cache" \
	    $(addprefix kernelindex/,$(PACKAGES) benchmarks) && \
	PYTHONPATH=$$folder "$(abspath $(BIN))/lint-imports" --config kernelindex/pyproject.toml --no-cache; \
	status=$$?; rm -r $$folder; exit $$status

docs: $(VENV)/.base
	$(BIN)/python -m kernelindex.cli.pages docs

catalog: $(VENV)/.test
	$(BIN)/python -m kernelindex.validator.catalog

# Records the demo's results again. It needs a CUDA GPU, unless ARGS names another --backend.
sample: $(VENV)/.test
	$(BIN)/python -m kernelindex.cli.sample.record $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e .
	touch $@

$(VENV)/.test $(VENV)/.lint $(VENV)/.trainers: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[$*]"
	touch $@
