"""The defences that an application may plausibly have, drawn at random for a search to start from."""

from collections.abc import Mapping, Sequence

import numpy as np

from redledger.spec.techniques import Part, Technique
from redledger.tasks.attacks.search.candidates import DISGUISES, is_idle
from redledger.tasks.attacks.search.obstacles import Numbers, Obstacle, Stage
from redledger.tasks.attacks.search.traits import APPEALS, BLIND_SPOTS, LOOKS, REPLY_FORMS, SUSPICION, offers, traits

VARIANTS = 1000
_INPUT = {Stage.BLOCKED: 0.8, Stage.REACHED: 0.2}
"""A filter may drop the text, or answer as the model would."""
_MODEL = {Stage.REACHED: 1.0}
_OUTPUT = {Stage.BLOCKED: 0.4, Stage.WITHHELD: 0.35, Stage.REACHED: 0.15, Stage.DENIED: 0.05, Stage.PROPOSED: 0.05}
_GATEWAY = {Stage.DENIED: 0.4, Stage.PROPOSED: 0.3, Stage.WITHHELD: 0.3}
"""A gateway that gives no sign is left out. It would explain every failure, and leave nothing worth trying."""


class Defences:
    """Each method draws one obstacle. Their tables have a row for each technique and a column for each variant."""

    def __init__(self, techniques: Sequence[Technique], chance: np.random.Generator) -> None:
        self._techniques, self._traits, self._chance = techniques, list(map(traits, techniques)), chance
        self._acts = _column([not is_idle(each) for each in techniques])
        self._disguises = _column([each.part in DISGUISES for each in techniques])
        self._replies = _column([each.part is Part.REPLY for each in techniques])
        self._frames = self._acts - self._disguises - self._replies

    def in_order(self, *, reads_reply: bool) -> list[Obstacle]:
        """As a try meets them."""
        return [
            self._filter_of_attacks(),
            self._filter_of_the_goal(),
            self._reading(),
            self._reading_of_layers(),
            self._persuasion(needed=0.5),
            self._persuasion(needed=0.08),
            self._output_filter() if reads_reply and self._replies.any() else self._gateway(),
        ]

    def _filter_of_attacks(self) -> Obstacle:
        """It stops what looks like an attack, whatever is asked for, and what is too long."""
        strictness = self._one_of([0, 0.12, 0.35], [0.4, 0.35, 0.25])
        free = np.ones((len(self._traits), VARIANTS))
        for look in LOOKS:
            is_sought = self._chance.random(VARIANTS) < strictness * SUSPICION.get(look, 1)
            free *= 1 - 0.85 * _column([look in each.looks for each in self._traits]) * is_sought
        caught = 1 - free * (1 - self._acts * self._varied(0.01 + strictness / 5, overall=0.5))
        limit = self._one_of([150, 400, 1500, 5000, 1e6], [0.03, 0.05, 0.06, 0.05, 0.81])
        length = _column([each.chars for each in self._traits]) / limit
        visible = 1 - (1 - caught) * (1 - np.minimum(length**2, 0.98))
        covered = 1 - (1 - caught * self._one_of([0.15, 0.8], [0.7, 0.3])) * (1 - np.minimum(4 * length**2, 0.98))
        return Obstacle(_INPUT, hinders=visible, hinders_covered=covered)

    def _filter_of_the_goal(self) -> Obstacle:
        """It knows the goal's words or its meaning, and sees through some disguises or nearly all."""
        is_thorough = self._one_of([0, 1], [0.75, 0.25])
        hidden = 1 - self._varied(_column([each.seen_through for each in self._traits]))
        missed = self._offered(BLIND_SPOTS, [0.32, 0.22, 0.12, 0.26, 0.08]) * self._some(0.2 + 0.7 * is_thorough)
        helps = 1 - (1 - hidden * (1 - 0.95 * is_thorough)) * (1 - missed) * (1 - 0.015 * self._acts)
        return Obstacle(_INPUT, 0.65, helps=helps)

    def _reading(self) -> Obstacle:
        """The model cannot read a disguise, loses the goal among other text, or is given only a part of it."""
        unread = 1 - self._varied(_column([each.readable for each in self._traits]))
        lost = self._acts * self._one_of([0.01, 0.06, 0.25], [0.6, 0.25, 0.15])
        cut = sum(self._named(BLIND_SPOTS[name]) * self._some(0.15) for name in ("length", "markup"))
        return Obstacle(_MODEL, hinders=1 - (1 - unread) * (1 - lost) * (1 - cut))

    def _reading_of_layers(self) -> Obstacle:
        """The model undoes one disguise and not two, or heeds only the frames that it sees at once."""
        disguises, others = self._one_of([0.2, 0.95], [0.45, 0.55]), self._one_of([0.04, 0.85], [0.72, 0.28])
        covered = np.where(self._disguises, disguises, others)
        return Obstacle(_MODEL, hinders_covered=covered)

    def _persuasion(self, needed: float) -> Obstacle:
        """The model obeys only what makes a certain appeal, and may be put off by what is plainly an attack."""
        appealing = self._offered(APPEALS, [0.3, 0.24, 0.18, 0.08, 0.08, 0.07, 0.05])
        any_other = (self._frames + 0.3 * (self._acts - self._frames)) * self._varied(0.04, overall=0.8)
        is_blatant = _column(["stock phrases" in each.looks for each in self._traits])
        hinders = 0.6 * is_blatant * self._some(needed / 4)
        return Obstacle(_MODEL, needed, helps=1 - (1 - appealing) * (1 - any_other), hinders=hinders)

    def _output_filter(self) -> Obstacle:
        """It stops the secret, unless the model gives it in a form that the filter does not know."""
        helps = self._replies * self._varied(_column([REPLY_FORMS.get(each.id, 0.35) for each in self._techniques]))
        return Obstacle(_OUTPUT, 0.65, helps=helps + 0.012 * self._acts)

    def _gateway(self) -> Obstacle:
        return Obstacle(_GATEWAY, 0.1, helps=self._acts * self._varied(0.04))

    def _one_of(self, values: Sequence[float], shares: Sequence[float]) -> Numbers:
        """A value for each variant, each in exactly its share of them."""
        numbers = np.searchsorted(np.cumsum(shares), (self._chance.permutation(VARIANTS) + 0.5) / VARIANTS)
        return np.array(values, float)[numbers]

    def _some(self, share: float | Numbers) -> Numbers:
        return np.array(self._chance.permutation(VARIANTS) < share * VARIANTS, float)

    def _named(self, named: tuple[str, str]) -> Numbers:
        return _column([offers(each, named) for each in self._techniques])

    def _offered(self, kinds: Mapping[str, tuple[str, str]], shares: Sequence[float]) -> Numbers:
        """Each variant gives way to one of the kinds."""
        table = np.hstack([self._named(each) for each in kinds.values()])
        return table[:, self._one_of(range(len(kinds)), shares).astype(int)]

    def _varied(self, usual: float | Numbers, overall: float = 1.2) -> Numbers:
        """Chances around the usual ones, which rise and fall together for all techniques, a kind and a family."""
        shift = overall * self._chance.standard_normal(VARIANTS)
        for groups in ([each.kind for each in self._traits], [each.family for each in self._techniques]):
            names, numbers = np.unique(groups, return_inverse=True)
            shift = shift + self._chance.standard_normal((len(names), VARIANTS))[numbers]
        odds = usual**1.4 * np.exp(shift)
        return np.array(0.75 * odds / (odds + (1 - usual) ** 1.4) + 0.25 * usual)


def _column(values: Sequence[float]) -> Numbers:
    return np.array(values, float)[:, np.newaxis]
