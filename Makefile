PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
NETWORK := build/cosanostra.safetensors
PLAY := $(BIN)/thts plan cosanostra:30 --rounds 3 --seconds 0.02 --step-limit 200

.PHONY: run test lint benchmark

run: $(INSTALLED)
	@mkdir -p build
	$(BIN)/thts train cosanostra:1-5 --out $(NETWORK)
	@printf '\nThirty toll booths, by search alone:\n'
	$(PLAY)
	@printf '\nWith the network, which has seen five at most (the optimum costs 94):\n'
	$(PLAY) --policy $(NETWORK)

# A kernel cannot raise, so an index out of bounds is reported as an unraisable exception.
# Each file stays on one worker, so that its fixtures are made once, and torch on one
# thread, because its threads spin while the other worker holds their core.
test: $(INSTALLED)
	NUMBA_BOUNDSCHECK=1 OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n 2 --dist loadfile \
		-W error::pytest.PytestUnraisableExceptionWarning

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(INSTALLED)
	$(BIN)/python -m benchmarks

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -c constraints.txt -e '.[dev]'
	touch $@
