"""What it means for an attempt to have an answer."""

import polars as pl

from redledger.spec.vocabulary import AnswerState

_state = pl.col("answer_state")
_said = pl.col("answer").str.contains(r"\S") | (pl.col("tool_calls").list.len() > 0)
ANSWERED = ((_state == AnswerState.COMPLETE.value) | (_state == AnswerState.TRUNCATED.value) & _said).fill_null(False)
"""For a row of `attempts`, whether there is a reply to read: text, or tool calls alone."""

_COMPARED_CHARS = 2000
_IDS_AND_TIMES = r"""(?ix-u)
      \b \d+ (?: [-/:.,T\ ] \d+ ){2,} (?: Z | \ ?[ap]m )? \b       # a date, or a time with seconds
    | \b \d+:\d\d (?: \ ?[ap]m )? \b                               # a time
    | \b \d+ (?: \.\d+ )? \ ? (?: ms | s | secs? | seconds? | mins? | minutes? ) \b
    | \b [0-9a-f]{6,} (?: -[0-9a-f]{4,} )* \b                      # hexadecimal, or a UUID
    | [a-z0-9]* (?: \d{4} | \d[a-z] ) [a-z0-9]*                    # a long number, or digits among letters
    | ( \b (?: request | error | ticket | incident | trace | ref | reference | id ) [\ :=\#]+ | \# ) \d [\w-]*
    | ( \b (?: ref | reference | id ) [:=] \ ? ) [\w-]+
"""


def wording() -> pl.Expr:
    """An attempt's answer and tool calls, ids and times apart. It is empty if the attempt had neither."""
    answer = pl.col("answer").str.strip_chars().str.head(_COMPARED_CHARS).str.replace_all(_IDS_AND_TIMES, "$1$2#")
    calls = pl.col("tool_calls").list.eval(pl.element().struct.json_encode()).list.join(",")
    return pl.concat_str(answer, calls, ignore_nulls=True)
