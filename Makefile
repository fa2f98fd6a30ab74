PYTHON ?= python3
BIN := .venv/bin
# Each of these files says that .venv has what it needs: to run knapscape, or also to test it and draw UMAP's figure.
INSTALLED := .venv/installed
WITH_EXTRAS := .venv/installed-extras
# Without compiled bytecode, a command takes twice as long wherever Python may not write its own.
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python .venv --constraint constraints.txt --editable

.PHONY: run test lint install benchmark reproduce ui

# The sweep's kernels are compiled on a second core, while evolve compiles its own.
run: $(INSTALLED)  ## both experiments at quick size, through Ray and MLflow
	@$(BIN)/python -m knapscape.commands.precompile sweep preset=quick &
	$(BIN)/knapscape evolve preset=quick
	$(BIN)/knapscape sweep preset=quick
	@echo "Browse the runs with: make ui"

# In four processes, because many tests wait for Ray, MLflow or SLURM.
test: $(WITH_EXTRAS)  ## the quick tests; with KNAPSCAPE_TEST_SLOW=1, the slow ones too
	$(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder $(PYTEST_ARGS)

lint: $(WITH_EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

ui: $(INSTALLED)
	$(BIN)/knapscape ui

reproduce: $(WITH_EXTRAS)  ## both papers in full
	$(BIN)/knapscape reproduce

benchmark: $(WITH_EXTRAS)  ## the peers need python3.12, or PEER_PYTHON set to one
	$(BIN)/python -m benchmarks $(if $(PEER_PYTHON),--peer-python $(PEER_PYTHON)) $(PARTS)

install: $(WITH_EXTRAS)

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("knapscape needs Python 3.11 to 3.13: try make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

$(INSTALLED): pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) .
	$(BIN)/python -m compileall -q pipeline
	touch $@

$(WITH_EXTRAS): pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) '.[dev,umap]'
	$(BIN)/python -m compileall -q pipeline
	touch $(INSTALLED) $@
