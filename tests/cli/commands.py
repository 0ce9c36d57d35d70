"""Runs the command line in this process, which saves each test the pipeline's imports."""

import json
import signal
import sys
from dataclasses import dataclass

import pytest

from redledger.cli.main import main


@dataclass
class Ended:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def invoke(capsys, *arguments):
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
        patch.setattr(sys, "argv", ["redledger", *map(str, arguments)])
        main()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    return Ended(ended.value.code, *capsys.readouterr())
