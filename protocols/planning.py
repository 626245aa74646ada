"""How far each class is from its target, and what slurry to mix next."""

import math
import random
import statistics
from collections import Counter
from dataclasses import dataclass

from creepage.campaign.dataset import stated_classes
from creepage.campaign.records import (
    CampaignSetting,
    Capture,
    Coating,
    Purpose,
    Run,
    Specimen,
    Status,
    Wash,
    login_name,
)
from creepage.campaign.store import Campaign
from creepage.severity import ClassScheme, scheme_of
from creepage.text_table import NOTHING, TextTable
from creepage.units import require_between
from protocols.journal.events import Coated

DEFAULT_TARGET = 55
TARGET_SETTING = "class_target"
FEWEST_TO_FIT = 4
#: A curve needs slurries that differ by this factor, and a deposit that rises with them.
LEAST_SPAN = 1.3
LEAST_SLOPE = 0.3
#: The aim in a class with an open end is this factor inside its one border.
OPEN_MARGIN = 1.5
#: Of NaCl, in a litre of water at room temperature.
SOLUBLE_G_PER_L = 360


@dataclass(frozen=True)
class RecipeCurve:
    """ESDD = factor × (g/l of NaCl)^slope, fitted by least squares on logarithms."""

    factor: float
    slope: float
    #: The standard deviation of ln ESDD about the curve.
    scatter: float
    coatings: int
    tried_g_per_l: tuple[float, float]

    def esdd(self, g_per_l: float) -> float:
        return self.factor * g_per_l**self.slope


@dataclass(frozen=True)
class Suggestion:
    g_per_l: float
    aim_mg_cm2: float
    #: The share of such coatings that should land in the class.
    chance: float
    #: Whether it lies outside the slurries tried so far.
    extrapolated: bool

    @property
    def text(self) -> str:
        if self.g_per_l > SOLUBLE_G_PER_L:
            return "saturated brine, and coat more thickly: no slurry is salty enough"
        beyond = "; beyond the slurries tried" if self.extrapolated else ""
        chance = "over 90%" if self.chance > 0.9 else f"about {self.chance:.0%}"
        return f"{self.g_per_l:.3g} g of NaCl a litre ({chance} should land there{beyond})"


@dataclass(frozen=True)
class ClassCount:
    name: str
    range_mg_cm2: str
    #: Washed coatings with an accepted capture.
    done: int
    #: Unwashed coatings whose slurry points to this class.
    in_flight: int
    short: int
    suggestion: Suggestion | None


@dataclass(frozen=True)
class CampaignPlan:
    target: int
    classes: list[ClassCount]
    #: Labelled coatings that fall in a gap of the scheme.
    unclassed: int
    curve: RecipeCurve | None
    #: The specimens of the kind that the curve is for.
    specimens: list[str]
    simulated: bool

    @property
    def shortest(self) -> ClassCount | None:
        return max((c for c in self.classes if c.short), key=lambda c: c.short, default=None)

    @property
    def advice(self) -> str:
        if not (neediest := self.shortest):
            return f"Every class has its {self.target} coatings, done or in progress."
        lack = f"Class {neediest.name} needs {neediest.short} more."
        if not (self.curve and neediest.suggestion):
            return (
                f"{lack} No amount of NaCl can be suggested yet: that takes {FEWEST_TO_FIT} washed"
                " coatings with their slurry recorded, of clearly different strengths, whose ESDD"
                " rises with the salt."
            )
        basis = f"{self.curve.coatings} {'SIMULATED ' if self.simulated else ''}coatings"
        return f"{lack} Mix {neediest.suggestion.text}, going by {basis}."


def class_target(campaign: Campaign) -> int:
    chosen = [each for each in campaign.all(CampaignSetting) if each.id.startswith(TARGET_SETTING)]
    return chosen[-1].value["coatings"] if chosen else DEFAULT_TARGET


def set_class_target(campaign: Campaign, coatings: int, operator: str | None = None) -> None:
    """A new setting each time, not an amendment: a target makes no export stale."""
    require_between(coatings, 1, 100_000, "coatings", "A target")
    with campaign.transaction():
        name = f"{TARGET_SETTING} {len(campaign.all(CampaignSetting)) + 1}"
        campaign.add(
            CampaignSetting(
                id=name, value={"coatings": coatings}, operator=operator or login_name()
            )
        )


def plan(campaign: Campaign) -> CampaignPlan:
    """Once there is a real coating, simulated ones no longer count.

    Nor do those of wetting tests and long tests, which give no capture for a class. The curve is
    for the kind of specimen and the kaolin content of the latest of the others.
    """
    with campaign.transaction():
        scheme, target = scheme_of(campaign), class_target(campaign)
        coatings, specimens = campaign.all(Coating), campaign.all(Specimen)
        esdd = {wash.coating: wash.esdd_mg_cm2 for wash in campaign.all(Wash)}
        classes_of = stated_classes(campaign) | {id: scheme.classify(esdd[id]) for id in esdd}
        accepted = campaign.all(Capture, purpose=Purpose.TEST, status=Status.ACCEPTED)
        runs = campaign.all(Run)
        watched = {run.id for run in runs if run.recipe.get("wetting") or run.is_long_test}
        coated = campaign.journal(kind=Coated.kind) if watched else []
    apart = {entry.data["coating"] for entry in coated if entry.run in watched}
    simulated = bool(coatings) and all(coating.simulated for coating in coatings)
    coatings = [
        coating
        for coating in coatings
        if coating.simulated == simulated and coating.id not in apart
    ]
    kinds = {specimen.id: specimen.kind for specimen in specimens}

    def family(coating: Coating) -> tuple[str, int]:
        return kinds[coating.specimen], round(_g_per_l(coating.kaolin_g, coating))

    mixed = [coating for coating in coatings if _g_per_l(coating.nacl_g, coating) > 0]
    salts = {c.id: _g_per_l(c.nacl_g, c) for c in mixed if family(c) == family(mixed[-1])}
    curve = fit_curve([(salt, esdd[id]) for id, salt in salts.items() if esdd.get(id)])
    captured = {capture.coating for capture in accepted} & classes_of.keys()
    done = Counter(classes_of[c.id] for c in coatings if c.id in captured)
    coming = Counter(
        scheme.classify(curve.esdd(salt))
        for id, salt in salts.items()
        if curve and id not in classes_of
    )
    classes = [
        ClassCount(
            name,
            scheme.describe(name),
            done[name],
            coming[name],
            max(0, target - done[name] - coming[name]),
            suggest(curve, scheme, name) if curve else None,
        )
        for name in scheme.names
    ]
    for_classes = {c.specimen for c in coatings} | {r.specimen for r in runs if r.id not in watched}
    for_other_tests = {run.specimen for run in runs} - for_classes
    if latest := mixed or coatings:
        suitable = {kinds[latest[-1].specimen]}
    else:
        suitable = set(kinds.values()) - {kinds[name] for name in for_other_tests}
    alike = [
        each.id
        for each in specimens
        if each.simulated == simulated and each.kind in suitable and each.id not in for_other_tests
    ]
    unclassed = done.total() - sum(each.done for each in classes)
    return CampaignPlan(target, classes, unclassed, curve, alike, simulated)


def class_table(planned: CampaignPlan) -> TextTable:
    rows = [
        (
            each.name,
            each.range_mg_cm2,
            f"{each.done} of {planned.target}",
            str(each.in_flight),
            str(each.short),
            each.suggestion.text if each.suggestion else NOTHING,
        )
        for each in planned.classes
    ]
    if planned.unclassed:
        rows.append(("in no class", "", str(planned.unclassed), "", "", ""))
    return TextTable(("Class", "ESDD mg/cm²", "Done", "In progress", "Needed", "Slurry"), rows)


def fit_curve(points: list[tuple[float, float]]) -> RecipeCurve | None:
    """From (g/l, ESDD) pairs. None where they are too few or too alike to tell."""
    salts = [salt for salt, _ in points]
    if len(points) < FEWEST_TO_FIT or max(salts) < LEAST_SPAN * min(salts):
        return None
    x, y = [math.log(salt) for salt in salts], [math.log(esdd) for _, esdd in points]
    slope, intercept = statistics.linear_regression(x, y)
    if slope < LEAST_SLOPE:
        return None
    misses = [found - (intercept + slope * salt) for salt, found in zip(x, y, strict=True)]
    scatter = math.hypot(*misses) / math.sqrt(len(points) - 2)
    return RecipeCurve(math.exp(intercept), slope, scatter, len(points), (min(salts), max(salts)))


def suggest(curve: RecipeCurve, scheme: ClassScheme, name: str) -> Suggestion:
    low, high = scheme.bounds(name)
    if low == 0 or high == math.inf:
        aim = high / OPEN_MARGIN if low == 0 else low * OPEN_MARGIN
    else:
        aim = math.sqrt(low * high)
    salt = (aim / curve.factor) ** (1 / curve.slope)
    # The curve itself is uncertain, which widens the spread of the next coating.
    width = max(curve.scatter, 1e-9) * math.sqrt(1 + 2 / curve.coatings)
    spread = statistics.NormalDist(math.log(aim), width)
    chance = spread.cdf(math.log(high)) - (spread.cdf(math.log(low)) if low else 0)
    return Suggestion(
        salt, aim, chance, not curve.tried_g_per_l[0] <= salt <= curve.tried_g_per_l[1]
    )


def next_coatings(
    plan: CampaignPlan, count: int, seed: int | None = None
) -> list[tuple[str, ClassCount]]:
    """(specimen, class) for the coatings most needed, in a random order on specimens in turn.

    A model could otherwise learn the specimen, or the shift, instead of the pollution.
    """
    needs = sorted(
        ((left, each) for each in plan.classes for left in range(each.short, 0, -1)),
        key=lambda need: -need[0],
    )
    chosen = [each for _, each in needs[:count]] if plan.specimens else []
    chance = random.Random(seed)
    chance.shuffle(chosen)
    turn = chance.sample(plan.specimens, len(plan.specimens))
    return [(turn[index % len(turn)], each) for index, each in enumerate(chosen)]


def _g_per_l(grams: float | None, coating: Coating) -> float:
    return 1000 * grams / coating.water_ml if grams and coating.water_ml else 0.0
