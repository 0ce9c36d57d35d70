# Each target installs what it needs inside this folder: uv in .tools, and the environment in .venv.
PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --quiet --no-sync
PACKAGES := $(addprefix -p redledger.,cli demo expectations flows reports spec tasks warehouse)
unexport PYTHONDONTWRITEBYTECODE  # or each process that a test starts would compile the pipeline again

# Three processes keep two cores busy while tests wait for servers. In the folders' order, the slow flows start early.
PYTEST := $(RUN) pytest -n 3 --dist loadfile --no-loadscope-reorder
LONG_TESTS := tests/examples tests/suites tests/reports/test_browser.py tests/tasks/garak/test_garak_parity.py \
	$(wildcard tests/compatibility/test_kept_*.py tests/flows/test_prefect_*.py) \
	$(addprefix tests/flows/test_,chaos.py dask.py durability.py lasting_doubt.py never_accepted.py review.py search.py) \
	$(addprefix tests/flows/test_,minimize.py object_storage.py own_models.py own_suites.py rerun.py rescore.py) \
	$(addprefix tests/warehouse/integrity/test_,reports.py sign_offs.py) tests/docs/test_tutorial.py

MCP_SERVER := .tools/node/node_modules/@modelcontextprotocol/server-filesystem

.PHONY: demo install lint test test-long test-lowest

demo: install
	$(RUN) redledger demo

test: install
	$(PYTEST) $(addprefix --ignore=,$(LONG_TESTS))

test-long: install $(MCP_SERVER)
	$(PYTEST) $(LONG_TESTS)

# The lowest allowed version of each direct dependency, in an environment of its own.
LOWEST := .venv-lowest
test-lowest: $(UV)
	rm -rf $(LOWEST) build/lib
	$(UV) venv --quiet --python $(PYTHON) --no-python-downloads $(LOWEST)
	$(UV) pip install --quiet --python $(LOWEST) --resolution lowest-direct -r pyproject.toml --extra dask --extra postgres --extra s3
	$(UV) pip install --quiet --python $(LOWEST) . hypothesis pytest
	$(LOWEST)/bin/pytest tests/packaging/whole_product.py tests/spec tests/tasks/transport \
		tests/tasks/collectors/test_sql_collector.py tests/flows/test_object_storage.py::test_two_writers_share_one_chain

lint: install
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) lint-imports --no-cache --no-logo
	$(RUN) mypy $(PACKAGES) -p benchmarks

install: $(UV)
	$(UV) sync --quiet --all-extras --python $(PYTHON) --no-python-downloads

# The reference MCP server, which one example is tested against. Without npm that test skips.
$(MCP_SERVER):
	-npm install --silent --no-save --no-package-lock --no-audit --no-fund --no-update-notifier --ignore-scripts \
		--prefix .tools/node @modelcontextprotocol/server-filesystem

$(UV):
	$(PYTHON) -m pip install --quiet --disable-pip-version-check --target .tools uv
