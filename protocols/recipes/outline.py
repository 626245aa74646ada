"""A recipe's steps in words, with the time that they take, to be read before a test starts."""

from dataclasses import dataclass

from creepage.condition import describe_voltage
from creepage.durations import hours
from protocols.recipes.plan import Step, plan
from protocols.recipes.recipe import Recipe
from protocols.wording import describe_climate, span


@dataclass(frozen=True)
class OutlinedStep:
    id: str
    title: str
    #: What is done in it, with the recipe's numbers.
    words: str
    #: The least that its timers take. Zero if it takes as long as a person does.
    seconds: float

    @property
    def time(self) -> str:
        return span(self.seconds) if self.seconds else ""


@dataclass(frozen=True)
class Outline:
    steps: tuple[OutlinedStep, ...]
    #: Rows that one coating adds to the dataset.
    captures: int
    #: The part of `seconds` that a coating saves while the specimen's references still serve.
    reference_s: float

    @property
    def seconds(self) -> float:
        return sum(step.seconds for step in self.steps)

    @property
    def brief(self) -> str:
        captures = f"{self.captures} capture{'s' * (self.captures > 1)}"
        gives = f" and gives {captures}" if self.captures else ""
        what = "coating" if any(step.id == "coat" for step in self.steps) else "test"
        return f"One {what} takes {span(self.seconds)}{gives}."

    @property
    def summary(self) -> str:
        saved = f" Clean references take {span(self.reference_s)} of that."
        return (
            f"{self.brief}{saved if self.reference_s else ''}"
            " Add the time for handling, for the chamber to move, and for any cooling."
        )


def outline(recipe: Recipe) -> Outline:
    steps = plan(recipe)
    told = {step.id: OutlinedStep(step.id, step.title, *_tell(step, recipe)) for step in steps}
    recorded = sum(step.action == "record" and not step.clean for step in steps)
    reference_s = sum(told[step.id].seconds for step in steps if step.clean)
    return Outline(tuple(told.values()), recorded * recipe.record.segments, reference_s)


def _tell(step: Step, recipe: Recipe) -> tuple[str, float]:
    match step.action:
        case "clean":
            return f"With {', then '.join(recipe.cleaning.agents)}", 0
        case "mount":
            return "Between the high voltage and the shunt", 0
        case "climate" if recipe.climate and step.climate:
            words = f"Soak at {describe_climate(*step.climate)}, with the voltage off"
            return words, recipe.climate.soak_min * 60
        case "record" if recipe.steady:
            record = recipe.record
            words = f"At steady state, {record.segments} × {record.duration_s:g} s"
            return words, recipe.least_settling_s + recipe.recording_s
        case "coat" if slurry := recipe.slurry:
            salts = f"{slurry.nacl_g:g} g of NaCl and {slurry.kaolin_g:g} g of kaolin"
            return f"{salts} in {slurry.water_ml:g} ml of water", 0
        case "dry" if drying := recipe.drying:
            climate = describe_climate(drying.temperature_c, drying.humidity_pct)
            return f"At {climate}", drying.duration_h * 3600
        case "monitor" if wetting := recipe.wetting:
            fog_min = wetting.fog_first_min if wetting.procedure == "a" else 0
            fog = f"{span(fog_min * 60)} of fog, then wet" if fog_min else "Wet"
            words = f"{fog} and energised for up to {span(wetting.duration_min * 60)}"
            return words, (fog_min + wetting.duration_min) * 60
        case "endure" if long_test := recipe.long_test:
            levels = ", ".join(map(describe_voltage, recipe.voltage.levels_kv))
            words = f"{hours(long_test.duration_h * 3600)} at {'each of ' * (',' in levels)}"
            return words + levels, long_test.wet_first_min * 60 + recipe.planned_s
        case "wash" if recipe.wash:
            return f"Into {recipe.wash.volume_ml:g} ml of water, after a blank", 0
        case "stand" if recipe.wash:
            return "", recipe.wash.stand_min * 60
    return "", 0
