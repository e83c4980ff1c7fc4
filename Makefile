PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: all setup test lint

all: setup
	"$(BIN)/dvc" repro

# Git keeps no permissions, so a clone's folders for data are closed here.
setup: .venv/installed
	"$(BIN)/python" -m fewbits.base.privacy

test: .venv/installed
	"$(BIN)/pytest"

lint: .venv/installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	"$(BIN)/python" -m pip install --quiet --constraint constraints.txt --editable ".[dask,dev]"
	touch $@
