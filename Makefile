PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint

demo: .venv/.demo
	$(BIN)/maxfollow demo

test: lint
	$(BIN)/pytest

lint: .venv/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.demo: constraints.txt setup.py
	@echo "Installing into .venv, which takes a few minutes the first time."
	$(PYTHON) -m venv .venv
	$(INSTALL) '.[ros]'
	touch $@

.venv/.test: .venv/.demo
	$(INSTALL) '.[ros,test]'
	touch $@
