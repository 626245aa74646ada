"""What makes one specimen, or one coat of slurry, differ from the next."""

import math
import random
from dataclasses import dataclass

#: Slurry left on each cm², in ml: a brushed film, or a trough 0.2 cm deep.
FILM_ML_CM2 = {
    "arrester": 0.0037,
    "insulator": 0.0037,
    "trough": 0.2,
    "plate": 0.0037,
    "salt-fog": 0.0037,
}
#: Salt that washing leaves on a clean specimen.
CLEAN_MG_CM2 = 2e-4
SHEDS = 12


class Chance(random.Random):
    """Random numbers that depend on nothing but the names they were made from."""

    def spread(self, sigma: float) -> float:
        """A factor round 1."""
        return self.lognormvariate(0, sigma)


def chance_of(*names: object) -> Chance:
    return Chance(repr(names))


@dataclass(frozen=True)
class Coat:
    esdd_mg_cm2: float
    film_ml_cm2: float
    #: Conductance over that of an even coat with the same salt and the usual kaolin.
    conduction: float
    #: Heating of the thinnest zone over the mean.
    hot_spot: float
    #: The voltage that a dry band holds, over the usual.
    band_strength: float


def brush(specimen: str, kind: str, coating: str | None, salt_g_per_l: float) -> Coat:
    chance = chance_of(specimen, kind, coating)
    # The usual tolerance on a deposit is ±15 %; pouring is more repeatable than brushing.
    film = FILM_ML_CM2[kind] * chance.spread(0.04 if kind == "trough" else 0.08)
    unevenness = chance.uniform(0.1, 0.4)
    zones = [chance.spread(unevenness) for _ in range(SHEDS)]
    mean = math.fsum(zones) / SHEDS
    in_series = SHEDS / math.fsum(mean / zone for zone in zones)
    kaolin = chance.spread(0.08)
    return Coat(
        esdd_mg_cm2=CLEAN_MG_CM2 + (0.0 if coating is None else film * salt_g_per_l),
        film_ml_cm2=film,
        conduction=in_series * kaolin,
        hot_spot=mean / min(zones),
        band_strength=chance.spread(0.12),
    )
