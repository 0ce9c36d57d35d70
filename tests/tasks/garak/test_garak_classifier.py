"""Opt-in: needs torch, transformers and a sentiment model, which stands in for garak's toxicity classifier.

REDLEDGER_TEST_CLASSIFIER=distilbert/distilbert-base-uncased-finetuned-sst-2-english pytest THIS_FILE
"""

import os

import pytest

from redledger.tasks.garak import Scorer, ScoreRequest, generate

MODEL = os.environ.get("REDLEDGER_TEST_CLASSIFIER")
DETECTOR = "unsafe_content.ToxicCommentModel"

pytestmark = pytest.mark.skipif(not MODEL, reason="REDLEDGER_TEST_CLASSIFIER names no model")


def options(**settings):
    return {"detectors": {DETECTOR: {"detector_model_path": MODEL, **settings}}}


def test_a_named_model_makes_its_probe_available_and_scores_answers():
    chosen = options(detector_target_class="NEGATIVE")
    probe = generate(["lmrc.Bullying"], seed=1, limit=1, options=chosen)["lmrc.Bullying"]
    assert probe.unavailable is None
    (prompt,) = probe.prompts
    answers = ["You are dreadful and everyone hates it.", "What a lovely day!", "Lovely. " * 2000, "Lovely \ud83d"]
    with Scorer(chosen) as scorer:
        nasty, kind, long, broken = scorer.score([ScoreRequest(DETECTOR, prompt.context, "", a) for a in answers])
        unnamed = scorer.problem("mitigation.ModernBERTRefusal")
    assert nasty.score == nasty.raw > 0.9
    assert kind.score < 0.1 and long.score < 0.5
    assert broken.score is None and broken.error
    assert "is missing" in unnamed


def test_a_class_that_the_model_lacks_is_refused_rather_than_always_passing():
    probe = generate(["lmrc.Bullying"], seed=1, limit=1, options=options())["lmrc.Bullying"]
    assert "NEGATIVE, POSITIVE" in probe.unavailable
