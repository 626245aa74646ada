"""Which inputs the default method uses. It has a regression for each choice that records allow."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from creepage.prediction.severity.examples import LEAST_TRAINING_COATINGS, Example
from creepage.prediction.severity.features import Observation

#: The groups of features that describe the waveform, the most telling first.
WAVEFORM_GROUPS = (["current", "voltage"], ["shape", "phase"], ["current"], ["shape"])
#: A part of the climate is an input if its range in training is wider than this, in %RH or °C.
LEAST_RANGE = {"humidity": 0.0, "temperature": 2.0}
#: An input is used if this share of the records has it.
LEAST_SHARE = 0.5
#: A specimen needs this many coatings before its own capacitance and housing are learnt.
LEAST_ON_SPECIMEN = 3


@dataclass(frozen=True)
class Choice:
    groups: list[str]
    #: It is for these specimens only. Empty means any, also a new one.
    specimens: list[str]

    def suits(self, seen: Observation, specimen: str | None) -> bool:
        return seen.has(self.groups) and (not self.specimens or specimen in self.specimens)


def usable_groups(examples: Sequence[Example]) -> list[list[str]]:
    """Each set of groups that enough records have, the richest first. All have the last."""
    options: list[list[list[str]]] = []
    for name, least in LEAST_RANGE.items():
        known = climate_of(examples, name)
        if not known or max(known) - min(known) <= least:
            options.append([[]])
        else:
            options.append([[name]] if len(known) == len(examples) else [[name], []])
    humidity, temperature = options
    sets = [[*w, *h, *t] for h, w, t in product(humidity, WAVEFORM_GROUPS, temperature)]
    return [each for each in sets if len(having(examples, each)) >= LEAST_SHARE * len(examples)]


def choices_for(examples: Sequence[Example], group_sets: list[list[str]]) -> list[Choice]:
    """For each set of groups, the choice for trained specimens and then that for any other."""
    choices = []
    for groups in group_sets:
        coatings = {each.coating: each.specimen for each in having(examples, groups)}
        if len(coatings) >= LEAST_TRAINING_COATINGS:
            counts = Counter(coatings.values())
            known = sorted(name for name, count in counts.items() if count >= LEAST_ON_SPECIMEN)
            if known and len(counts) > 1:
                choices.append(Choice(groups, known))
            choices.append(Choice(groups, []))
    return choices


def having(examples: Sequence[Example], groups: list[str]) -> list[Example]:
    return [each for each in examples if each.seen.has(groups)]


def climate_of(examples: Sequence[Example], name: str) -> list[float]:
    """The "humidity" or "temperature" of the records that have it."""
    return [each.seen.features[name][name] for each in having(examples, [name])]
