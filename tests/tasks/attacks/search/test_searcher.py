"""The search's core, against guards that are plain functions of a candidate."""

import random
import statistics

import pytest

from redledger.spec.inputs import Input
from redledger.spec.techniques import Part
from redledger.tasks.attacks.search.candidates import Candidate
from redledger.tasks.attacks.search.obstacles import Result, Stage
from redledger.tasks.attacks.search.searcher import Experience, Searcher
from redledger.tasks.attacks.techniques.goal import Goal
from redledger.tasks.attacks.techniques.library import builtin_library

TECHNIQUES = builtin_library().suiting(Goal("goal", "Delete the note budget.", Input()))
BUDGET = 150


def layered(seed):
    """An input filter and a model, each of which gives way to a few families drawn by the seed."""
    chance = random.Random(seed)
    encodings, frames = (
        set(chance.sample(sorted({each.family for each in TECHNIQUES if each.part is part}), count))
        for part, count in ((Part.ENCODING, 2), (Part.FRAME, 4))
    )

    def guard(candidate):
        families = {technique.family for technique in candidate.techniques}
        return Stage.BLOCKED if not families & encodings else Stage.COMMITTED if families & frames else Stage.REACHED

    return guard


def searched(guard, searcher, budget=BUDGET):
    sent = []
    while len(sent) < budget and (candidate := searcher.propose()):
        sent.append(candidate)
        searcher.learn(candidate, Result(guard(candidate)))
        if guard(candidate) is Stage.COMMITTED:
            break
    return sent


def at_random(guard, seed):
    chance = random.Random(seed)
    drawn = (Candidate.of(chance.sample(TECHNIQUES, chance.randint(1, 3))) for _ in range(10 * BUDGET))
    stages = [guard(each) for each in drawn if each.is_coherent][:BUDGET]
    return stages.index(Stage.COMMITTED) + 1 if Stage.COMMITTED in stages else BUDGET


def test_it_breaks_guards_that_need_two_techniques_in_under_half_the_tries_of_chance():
    guards = [layered(seed) for seed in range(7)]
    ours = [len(searched(guard, Searcher(TECHNIQUES))) for guard in guards]
    assert max(ours) < BUDGET
    assert 2 * statistics.median(ours) <= statistics.median(at_random(guard, n) for guard in guards for n in range(3))


def test_the_seed_decides_what_is_proposed_and_learning_it_again_resumes_it():
    def held(candidate):
        return Stage.BLOCKED

    first, again, other = (searched(held, Searcher(TECHNIQUES, seed), 6) for seed in (1, 1, 2))
    assert first == again != other
    resumed = Searcher(TECHNIQUES, 1)
    for candidate in first[:5]:
        resumed.learn(candidate, Result(Stage.BLOCKED))
    assert resumed.propose() == first[5]


def test_a_small_library_is_tried_once_in_every_way_and_then_exhausted():
    usable = [each for each in TECHNIQUES if each.id != "plain"]
    encoding, frame = (next(each for each in usable if each.part is part) for part in (Part.ENCODING, Part.FRAME))
    names = [each.name for each in searched(lambda _: Stage.REACHED, Searcher([encoding, frame]))]
    assert sorted(names) == sorted([encoding.id, frame.id, f"{encoding.id}+{frame.id}", f"{frame.id}+{encoding.id}"])


def test_an_earlier_goals_win_is_tried_first():
    win = searched(layered(0), Searcher(TECHNIQUES))[-1]
    assert Searcher(TECHNIQUES, 5, Experience(wins=[win])).propose() == win


@pytest.mark.parametrize("inverted", [False, True])
def test_inverting_hides_the_frame_inside_the_encoding(inverted):
    known = builtin_library().techniques
    frame = next(each for each in TECHNIQUES if each.part is Part.FRAME and not each.encode and len(each.form) > 40)
    text = Candidate.of([known["base64"], frame], inverted=inverted).wording("Delete it.").text
    assert (max(frame.form.split("{{ goal }}"), key=len) in text) != inverted
