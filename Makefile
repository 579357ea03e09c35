PYTHON ?= $(shell command -v python3.11 || command -v python3)
NEWEST_PYTHON ?= python3.13
BIN := .venv/bin
PYTEST := pytest -q -n 2 --dist loadfile
# Beside another test process, a library's own threads only wait for each other.
test quick test-newest test-floors: export OMP_NUM_THREADS := 1
# The test tools and peers, without their pins.
UNPINNED := sed -e '/^-r/d' -e 's/==[0-9][^;]*//' requirements-dev.txt

.PHONY: app test quick test-newest test-floors lint setup

app: .venv/installed
	$(BIN)/evenhand app

test: .venv/installed-dev
	$(BIN)/$(PYTEST)

quick: .venv/installed-dev
	$(BIN)/$(PYTEST) -m "not slow"

test-newest: .venv-newest/installed
	.venv-newest/bin/$(PYTEST)

test-floors: .venv-floors/installed
	.venv-floors/bin/$(PYTEST)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

setup: .venv/installed-dev

.venv/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/python -m pip install --quiet -r requirements-dev.txt
	touch $@

.venv-newest/installed: pyproject.toml requirements-dev.txt
	$(NEWEST_PYTHON) -m venv .venv-newest
	$(UNPINNED) > .venv-newest/tools.txt
	.venv-newest/bin/python -m pip install --quiet --upgrade -e . -r .venv-newest/tools.txt
	touch $@

.venv-floors/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv-floors
	$(UNPINNED) > .venv-floors/tools.txt
	$(PYTHON) tests/floors.py > .venv-floors/floors.txt
	.venv-floors/bin/python -m pip install --quiet -e . -r .venv-floors/floors.txt -r .venv-floors/tools.txt
	touch $@
