"""A recipe as a list of steps with stable ids."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from creepage.condition import Condition, describe_voltage
from protocols.recipes.recipe import ClimateTarget, Recipe
from protocols.wording import describe_climate

REFERENCE, TEST = "reference", "test"


@dataclass(frozen=True)
class Step:
    id: str
    title: str
    #: Which function of `protocols.engine.steps` does it.
    action: str
    #: Of a step that energises.
    condition: Condition | None = None
    #: What the chamber must hold for it.
    climate: ClimateTarget | None = None
    #: The steps that this one prepares the bench for. After a pause the bench may have served
    #: another specimen, so while any of them is left, a resumed run does this one again.
    prepares: tuple[str, ...] = ()

    @property
    def kilovolts(self) -> float | None:
        return self.condition.voltage_kv if self.condition else None

    @property
    def group(self) -> str:
        """The steps of a group share one mounting."""
        return self.id.partition("/")[0]

    @property
    def clean(self) -> bool:
        return self.group == REFERENCE

    @property
    def is_shared(self) -> bool:
        """The runs of one exposure do it together."""
        return self.id in ("clean", "coat", "dry", "outcome") or self.group == TEST


OUTCOME = Step("outcome", "Confirm the outcome", "outcome")


def plan(recipe: Recipe) -> list[Step]:
    climates = recipe.climate.targets if recipe.climate else []
    steps = [Step("clean", "Clean the specimen", "clean")]
    if recipe.long_test:  # One step has all of its voltages, since recording goes on between them.
        first_level = recipe.changed("voltage", levels_kv=recipe.voltage.levels_kv[:1])
        start = "Long test" + (", starting" if recipe.voltage.levels_kv[1:] else "")
        return [*steps, *_energised(TEST, start, "endure", first_level, climates), OUTCOME]
    if recipe.steady:  # A clean specimen has no salt to remember its humidity.
        once_each = list(dict.fromkeys(climates))
        steps += _energised(REFERENCE, "Clean reference", "record", recipe, once_each)
    steps.append(Step("coat", "Coat", "coat"))
    if recipe.drying:
        steps.append(Step("dry", "Dry", "dry"))
    if recipe.steady:
        steps += _energised(TEST, "Record", "record", recipe, climates)
    else:
        steps += _energised(TEST, "Monitor", "monitor", recipe, climates)
        steps.append(OUTCOME)
    if recipe.wash:
        steps.append(Step("wash", "Wash", "wash"))
        steps.append(Step("stand", "Stir and stand", "stand"))
        steps.append(Step("conductivity", "Conductivity and ESDD", "conductivity"))
    return steps


def references_served(step: Step, steps: Sequence[Step]) -> Sequence[str]:
    """The ids of the clean references for which a step of their group is done."""
    if step.condition:
        return [step.id]
    return step.prepares or [each.id for each in steps if each.clean and each.condition]


def _energised(
    group: str, title: str, action: str, recipe: Recipe, climates: list[ClimateTarget]
) -> list[Step]:
    """With one climate, ids and titles leave it out. Stored runs depend on those ids."""
    steps: list[Step] = []
    visits: Counter[ClimateTarget] = Counter()
    every: Sequence[ClimateTarget | None] = [*climates] or [None]
    for climate in every:
        prefix, reach, where = group, "Reach the test climate", ""
        if climate and len(climates) > 1:
            visits[climate] += 1
            visit = visits[climate]
            prefix = f"{group}/{climate[0]:g}C-{climate[1]:g}RH" + f"-{visit}" * (visit > 1)
            reach = f"Reach {describe_climate(*climate)}" + " again" * (visit > 1)
            where = _what_varies(climate, climates) + " again" * (visit > 1)
        records = [
            Step(
                f"{prefix}/{kv:g}kV",
                f"{title} at {describe_voltage(kv)}{where}",
                action,
                Condition(kv, *climate, nominal=True) if climate else Condition(kv),
                climate,
            )
            for kv in recipe.voltage.levels_kv
        ]
        if climate:
            ids = tuple(record.id for record in records)
            steps.append(Step(f"{prefix}/climate", reach, "climate", None, climate, ids))
        steps += records
    energising = tuple(step.id for step in steps if step.condition)
    return [
        Step(f"{group}/mount", "Mount", "mount", prepares=energising),
        *steps,
        Step(f"{group}/isolate", "De-energise and earth", "isolate"),
    ]


def _what_varies(climate: ClimateTarget, climates: list[ClimateTarget]) -> str:
    parts = zip(climate, ("°C", "%RH"), zip(*climates, strict=True), strict=True)
    return "".join(f", {value:g} {unit}" for value, unit, used in parts if len(set(used)) > 1)
