"""A recipe as a list of steps with stable ids."""

from dataclasses import dataclass

from protocols.recipes.recipe import Recipe


@dataclass(frozen=True)
class Step:
    id: str
    title: str
    #: Which function of `protocols.engine.steps` does it.
    action: str
    kilovolts: float | None = None
    #: After a pause the bench may have served another specimen. So until the step named here is
    #: done, a resumed run does this one again.
    needed_until: str | None = None

    @property
    def clean(self) -> bool:
        return self.id.startswith("reference/")


def plan(recipe: Recipe) -> list[Step]:
    steps = [Step("clean", "Clean the specimen", "clean")]
    if recipe.steady:
        steps += _energised("reference", "Clean reference", "record", recipe)
    steps.append(Step("coat", "Coat", "coat"))
    if recipe.drying:
        steps.append(Step("dry", "Dry", "dry"))
    if recipe.steady:
        steps += _energised("test", "Record", "record", recipe)
    else:
        steps += _energised("test", "Monitor", "monitor", recipe)
        steps.append(Step("outcome", "Confirm the outcome", "outcome"))
    if recipe.wash:
        steps.append(Step("wash", "Wash", "wash"))
        steps.append(Step("stand", "Stir and stand", "stand"))
        steps.append(Step("conductivity", "Conductivity and ESDD", "conductivity"))
    return steps


def _energised(group: str, title: str, action: str, recipe: Recipe) -> list[Step]:
    levels = recipe.voltage.levels_kv
    records = [Step(f"{group}/{kv:g}kV", f"{title} at {kv:g} kV", action, kv) for kv in levels]
    last = records[-1].id
    climate = Step(f"{group}/climate", "Reach the test climate", "climate", needed_until=last)
    return [
        Step(f"{group}/mount", "Mount", "mount", needed_until=last),
        *([climate] if recipe.climate else []),
        *records,
        Step(f"{group}/isolate", "De-energise and earth", "isolate"),
    ]
