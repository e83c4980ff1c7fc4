PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
PIP := "$(BIN)/python" -m pip install --quiet
# `make TORCH=cpu` takes PyTorch's CPU build, and `make PINS=` the newest version of everything.
PINS ?= -c constraints.txt
export PATH := $(BIN):$(PATH)

.PHONY: all setup test lint

all: setup
	"$(BIN)/dvc" repro

# Git keeps no permissions, so a clone's folders for data are closed here.
setup: .venv/installed
	"$(BIN)/python" -m fewbits.system.privacy

test: .venv/installed
	"$(BIN)/pytest"

lint: .venv/installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
ifdef TORCH
	$(PIP) uv
	"$(BIN)/uv" pip install --quiet --python "$(BIN)/python" --torch-backend $(TORCH) $(PINS) torch
endif
	$(PIP) $(PINS) --editable ".[dask,dev]"
	touch $@
