"""Sending trials and collecting their effects, so that no fault or crash loses evidence."""

from redledger.tasks.sending.dispatcher import Dispatcher
from redledger.tasks.sending.limiter import window
from redledger.tasks.sending.loop import Stopped
from redledger.tasks.sending.session import begin, done, stop_reasons
from redledger.tasks.sending.trying import Tried, try_target

__all__ = ["Dispatcher", "Stopped", "Tried", "begin", "done", "stop_reasons", "try_target", "window"]
