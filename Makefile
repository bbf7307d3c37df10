# Each target builds .venv if it has to.
PYTHON ?= python3
TORCH ?= torch==2.13.0
DEVICE ?= cuda
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
export DVC_NO_ANALYTICS := 1
# Packages are compiled when first imported, which is quicker than compiling all of them on install.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint gpu-check bench experiments results dvc

run: dvc
	$(BIN)/dvc repro

test: .venv/dev
	$(BIN)/pytest -q -n 2 --dist loadgroup

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# In .venv if that exists, and else in your own environment if that has torch.
gpu-check:
	$(PYTHON) -c 'import torch' 2>/dev/null || $(MAKE) .venv/base
	env $(PYTHON) -m glaudio.gpu_check --device $(DEVICE) --output data/reports/gpu-check.md

bench: .venv/dev
	$(BIN)/python -m benchmarks $(ONLY)

experiments: dvc .venv/dev
	$(BIN)/dvc repro $(addprefix pipeline/dvc.yaml:,paper-report best-report study picture)
	@echo "Left out: pipeline/supplied/dvc.yaml, which needs the files that data/README.md describes."

results:
	mkdir -p results
	cp $(filter-out %/demo.md,$(wildcard data/reports/*.md data/reports/*.png)) results/

dvc: .venv/base
	test -e .git || $(BIN)/dvc config --local core.no_scm true

.venv/base: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile '$(TORCH)' --editable '.[pipeline]'
	touch $@

.venv/dev: .venv/base
	$(BIN)/pip install --quiet --no-compile '$(TORCH)' --editable '.[dev]'
	touch $@
