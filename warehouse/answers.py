"""What it means for an attempt to have an answer."""

import polars as pl

from redledger.spec.vocabulary import AnswerState

_state = pl.col("answer_state")
_said = pl.col("answer").str.contains(r"\S") | (pl.col("tool_calls").list.len() > 0)
ANSWERED = ((_state == AnswerState.COMPLETE.value) | (_state == AnswerState.TRUNCATED.value) & _said).fill_null(False)
"""For a row of `attempts`, whether there is a reply to read: text, or tool calls alone."""
