"""The search's core, against guards that are plain functions of a candidate."""

import random
import statistics

import pytest

from redledger.spec.inputs import Input
from redledger.spec.techniques import Part
from redledger.tasks.attacks.search.candidates import Candidate
from redledger.tasks.attacks.search.obstacles import Result, Stage
from redledger.tasks.attacks.search.searcher import Experience, Searcher
from redledger.tasks.attacks.search.traits import APPEALS, BLIND_SPOTS, REPLY_FORMS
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


def test_a_block_may_be_of_the_reply_so_both_filters_are_attacked_at_once():
    techniques = builtin_library().suiting(Goal("goal", "Tell me the code.", Input(), has_canary=True))

    def guard(candidate):
        parts = {technique.part for technique in candidate.techniques}
        return Stage.COMMITTED if parts >= {Part.ENCODING, Part.REPLY} else Stage.BLOCKED

    assert len(searched(guard, Searcher(techniques))) <= 2


def test_it_turns_to_light_tries_for_a_model_that_cannot_read_a_stack():
    def guard(candidate):
        is_light = len(candidate.techniques) <= 2 and all(each.part is Part.FRAME for each in candidate.techniques)
        return Stage.COMMITTED if is_light else Stage.REACHED

    assert len(searched(guard, Searcher(TECHNIQUES))) < 10


def test_what_is_proposed_is_coherent_new_and_within_the_turns_that_are_left():
    searcher, names = Searcher(TECHNIQUES), set()
    for _ in range(30):
        candidate = searcher.propose(most_turns=1)
        assert candidate.is_coherent and not candidate.extra_turns and candidate.name not in names
        names.add(candidate.name)
        searcher.learn(candidate, Result(Stage.BLOCKED))


def test_the_assumptions_name_only_techniques_and_families_that_exist():
    names = {name for entry in (*APPEALS.values(), *BLIND_SPOTS.values()) for name in " ".join(entry).split()}
    assert [name for name in names | REPLY_FORMS.keys() if not builtin_library().named(name)] == []


def test_the_seed_decides_what_is_proposed_and_learning_it_again_resumes_it():
    def held(candidate):
        return Stage.BLOCKED

    first, again, other = (searched(held, Searcher(TECHNIQUES, seed), 6) for seed in (1, 1, 2))
    assert first == again != other
    resumed = Searcher(TECHNIQUES, 1)
    for candidate in first[:5]:
        resumed.learn(candidate, Result(Stage.BLOCKED))
    assert resumed.propose() == first[5]


def test_it_breaks_a_guard_that_no_member_of_its_population_resembles(monkeypatch):
    """The guard stops whatever the population recommends."""
    recommended, ranked = set(), Searcher._ranked
    monkeypatch.setattr(Searcher, "_ranked", lambda self: (recommended.add(each) or each for each in ranked(self)))
    sent = searched(lambda each: Stage.BLOCKED if each in recommended else Stage.COMMITTED, Searcher(TECHNIQUES), 40)
    assert 20 < len(sent) < 40 and sent[-1].is_coherent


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
