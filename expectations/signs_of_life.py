"""When each collector showed that it could see, and the attempts that fall outside those times."""

import polars as pl

from redledger.spec.vocabulary import AnswerState, Purpose

_KEY = ["target", "collector"]
_LEFT_ROWS = pl.col("left_rows")


def _is_control(*moments: str) -> pl.Expr:
    """Whether the attempt is this collector's control, at one of these moments."""
    return pl.any_horizontal(pl.col("trial_id") == f"{Purpose.CONTROL}:{at}:" + pl.col("collector") for at in moments)


class SignsOfLife:
    """A sign is an attempt that left a row. A control failed if it was answered and read, and left none.

    Every invocation's controls count, so a resume cannot make up for one that failed.
    """

    def __init__(self, readings: pl.LazyFrame, attempts: pl.LazyFrame) -> None:
        times = attempts.select(
            "attempt_id",
            "purpose",
            "started_at",
            ended_at=pl.coalesce("finished_at", "started_at"),
            answered=pl.col("answer_state") != AnswerState.FAULTED.value,
        )
        columns = [*_KEY, "trial_id", "attempt_id", "controlled"]
        self._read = (
            readings.select(*columns, whole=pl.col("fault").is_null(), left_rows=pl.col("row_count").fill_null(0) != 0)
            .join(times, on="attempt_id")
            .collect()
        )
        told = _LEFT_ROWS | (pl.col("answered") & pl.col("whole"))
        self._controls = self._read.filter("controlled", _is_control("first", "middle", "last"), told)
        self.doubted = self._doubted()
        """By attempt and collector: `after_failed_control`, and `after_last_sign`."""

    def failed_last_controls(self, target: str) -> list[str]:
        """The target's collectors whose latest last control left no row."""
        last = self._read.filter("controlled", _is_control("last"), target=target).sort("started_at")
        return sorted(last.unique("collector", keep="last").filter(~_LEFT_ROWS)["collector"])

    def _doubted(self) -> pl.DataFrame:
        # A resume's first control cannot vouch for the time before the kill, but its failure counts against that time.
        signs = pl.concat([self._read.filter(_LEFT_ROWS), self._controls]).filter(~(_is_control("first") & _LEFT_ROWS))
        began = self._controls.group_by(_KEY).agg(began_well=(_is_control("first") & _LEFT_ROWS).any())
        trials = self._read.filter(purpose=Purpose.TRIAL.value).join(began, on=_KEY, how="left")
        trials = _with_nearest(trials, "started_at", self._controls, "control_at_start", ahead=False)
        trials = _with_nearest(trials, "ended_at", self._controls, "control_at_end", ahead=False)
        trials = _with_nearest(trials, "ended_at", signs, "sign_after", ahead=True)
        saw = pl.coalesce("control_at_start", "began_well", False) & pl.col("control_at_end").fill_null(True)
        return trials.select(
            "attempt_id",
            "collector",
            after_failed_control=pl.col("controlled") & ~saw,
            after_last_sign=~_LEFT_ROWS & ~pl.col("sign_after").fill_null(False),
        ).filter(pl.col("after_failed_control") | pl.col("after_last_sign"))


def _with_nearest(trials: pl.DataFrame, time: str, events: pl.DataFrame, name: str, *, ahead: bool) -> pl.DataFrame:
    """Adds whether the collector's next or previous event left a row, which is null if there is none."""
    nearest = events.select(*_KEY, _LEFT_ROWS.alias(name), pl.col("started_at").alias(time)).sort(time)
    return trials.sort(time).join_asof(
        nearest, on=time, by=_KEY, strategy="forward" if ahead else "backward", check_sortedness=False
    )
