# Each target installs what it needs inside this folder: uv in .tools, and the environment in .venv.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --quiet --no-sync
PACKAGES := $(addprefix -p redledger.,cli demo expectations flows reports spec tasks warehouse)
unexport PYTHONDONTWRITEBYTECODE  # or each process that a test starts would compile the pipeline again

.PHONY: demo install lint test

demo: install
	$(RUN) redledger demo

# Three processes keep two cores busy while tests wait for servers. In the folders' order, the slow flows start early.
test: install
	$(RUN) pytest -n 3 --dist loadfile --no-loadscope-reorder

lint: install
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) lint-imports --no-cache --no-logo
	$(RUN) mypy $(PACKAGES) -p benchmarks

install: $(UV)
	$(UV) sync --quiet --all-extras --python $(PYTHON) --no-python-downloads

$(UV):
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --target .tools uv
