# Each target installs what it needs inside this folder: uv in .tools, and the environment in .venv.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --quiet --no-sync
PACKAGES := $(addprefix -p redledger.,cli demo expectations flows reports spec tasks warehouse)

.PHONY: demo install lint test

demo: install
	$(RUN) redledger demo

test: install
	$(RUN) pytest -n 2 --dist loadfile

lint: install
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) lint-imports --no-cache --no-logo
	$(RUN) mypy $(PACKAGES) -p benchmarks

install: $(UV)
	$(UV) sync --quiet --all-extras --python $(PYTHON) --no-python-downloads

$(UV):
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --target .tools uv
