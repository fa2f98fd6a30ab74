PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run test lint install benchmark reproduce ui

run: $(INSTALLED)  ## both experiments at quick size, through Ray and MLflow
	$(BIN)/knapscape evolve preset=quick
	$(BIN)/knapscape sweep preset=quick
	@echo "Browse the runs with: make ui"

test: $(INSTALLED)  ## in three processes, because many tests wait for Ray, MLflow or SLURM
	$(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder $(PYTEST_ARGS)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

ui: $(INSTALLED)
	$(BIN)/knapscape ui

reproduce: $(INSTALLED)  ## both papers in full
	$(BIN)/knapscape reproduce

benchmark: $(INSTALLED)  ## the peers need python3.12, or PEER_PYTHON set to one
	$(BIN)/python -m benchmarks $(if $(PEER_PYTHON),--peer-python $(PEER_PYTHON)) $(PARTS)

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or sys.exit("knapscape needs Python 3.11 to 3.13: try make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev,umap]'
	touch $@
