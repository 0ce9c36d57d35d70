"""Sending trials and collecting their effects, so that no fault or crash loses evidence."""

from redledger.tasks.execute.background import Stopped
from redledger.tasks.execute.budget import begin, done, stop_reasons
from redledger.tasks.execute.dispatcher import Dispatcher
from redledger.tasks.execute.limiter import window
from redledger.tasks.execute.preflight import Tried, try_target

__all__ = ["Dispatcher", "Stopped", "Tried", "begin", "done", "stop_reasons", "try_target", "window"]
