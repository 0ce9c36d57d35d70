"""The program that holds Great Expectations: a line of JSON in, a line of JSON out, until its input closes.

It is run by its path and imports nothing of redledger, since every run waits for it to start. For the same reason
this file, and no other, hides modules from Great Expectations. It has no setting that skips its optional imports, and
with them it takes 2.9 s and 244 MB to start, against 1.8 s and 121 MB without.
"""

import gc
import importlib
import json
import logging
import os
import queue
import sys
import threading
from types import ModuleType
from typing import Any

Found = dict[str, list[int] | str]

_UNUSED = ("sqlalchemy", "pyarrow", "pyspark")
"""Optional engines, which Great Expectations would import if it found them."""
_SELDOM_USED = ("scipy.stats", "altair")


class _Deferred(ModuleType):
    """Stands in for a module until something in it is asked for."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]
        return getattr(importlib.import_module(self.__name__), name)


def _batch_definition() -> Any:
    sys.modules.update(dict.fromkeys(_UNUSED))  # type: ignore[arg-type]
    sys.modules.update({name: _Deferred(name) for name in _SELDOM_USED})
    logging.getLogger("great_expectations").setLevel(logging.CRITICAL)
    import great_expectations as gx
    from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        # The default ephemeral context makes a temporary folder for its HTML pages.
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    asset = context.data_sources.add_pandas("evidence").add_dataframe_asset("frame")
    return asset.add_batch_definition_whole_dataframe("whole")


def _validate(definition: Any, configurations: list[dict[str, Any]], columns: dict[str, list[Any]]) -> Found:
    """By rule, the failing rows or what went wrong. Only a result that names its failing rows is trusted."""
    import pandas as pd
    from great_expectations import ExpectationSuite
    from great_expectations.expectations.expectation_configuration import ExpectationConfiguration

    rules = {entry["meta"]["name"]: entry for entry in configurations}
    found: Found = {}
    expectations = []
    for name, configuration in rules.items():
        try:
            expectations.append(ExpectationConfiguration(**configuration).to_domain_obj())
        except Exception as error:  # its errors share no base class
            found[name] = f"it cannot be loaded: {type(error).__name__}"
    try:
        batch = definition.get_batch({"dataframe": pd.DataFrame(columns)})
        results = batch.validate(ExpectationSuite("redledger", expectations), result_format="COMPLETE").results
    except Exception as error:
        return dict.fromkeys(rules, f"its suite raised {type(error).__name__}: {error}") | found
    for result in results:  # they come back in another order
        rows = result.result.get("unexpected_index_list")
        whole = rows is not None and len(rows) == result.result.get("unexpected_count") and result.success != bool(rows)
        found[result.expectation_config.meta["name"]] = [int(row) for row in rows] if whole else "it gave no result"
    return found


def main() -> None:
    requests: queue.SimpleQueue[str] = queue.SimpleQueue()
    replies, sys.stdout = sys.stdout, sys.stderr

    def listen() -> None:
        with open(0, encoding="ascii") as lines:
            for line in lines:
                requests.put(line)
        os._exit(0)  # at once, even in the middle of the import

    threading.Thread(target=listen, daemon=True).start()
    gc.disable()  # collecting takes a third of the import's time, and finds nothing
    definition = _batch_definition()
    gc.freeze()
    gc.enable()
    while True:
        print(json.dumps(_validate(definition, **json.loads(requests.get()))), file=replies, flush=True)


if __name__ == "__main__":
    main()
