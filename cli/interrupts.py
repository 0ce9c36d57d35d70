"""Ctrl-C and SIGTERM as a KeyboardInterrupt that no library can lose."""

import _thread
import signal
import sys
import threading
import time

_AGAIN_S = 0.5


class Interrupts:
    """DuckDB turns a KeyboardInterrupt into a RuntimeError, and a library may swallow one altogether."""

    def __init__(self) -> None:
        self.received = False
        signal.signal(signal.SIGTERM, self._handle)
        if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
            signal.signal(signal.SIGINT, self._handle)
        self._repeating = threading.Thread(target=self._repeat, daemon=True)
        self._is_repeat = self.heeded = False

    def _handle(self, *_: object) -> None:
        is_repeat, self._is_repeat = self._is_repeat, False
        if not self.received:
            self.received = True
            self._repeating.start()
        # While an exception is being handled, the command is cleaning up, and a repeat would cut that short.
        if not self.heeded and not (is_repeat and sys.exception()):
            raise KeyboardInterrupt

    def _repeat(self) -> None:
        while not self.heeded:
            time.sleep(_AGAIN_S)
            self._is_repeat = True
            _thread.interrupt_main(signal.SIGTERM)
