PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: demo test lint cuda

demo: .venv/.demo
	$(BIN)/maxfollow demo

test: lint
	$(BIN)/pytest

lint: .venv/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# On a machine with a GPU, in an environment that has torch for it. It needs neither ROS nor MuJoCo.
cuda:
	$(PYTHON) -m pytest --noconftest test/test_values.py
	PYTHONPATH=. $(PYTHON) benchmarks/values.py

.venv/.demo: constraints.txt setup.py
	@echo "Installing into .venv, which takes a few minutes the first time."
	$(PYTHON) -m venv .venv
	$(INSTALL) '.[ros]'
	touch $@

.venv/.test: .venv/.demo
	$(INSTALL) '.[ros,onnx,ray,test]'
	touch $@
