"""The accuracy that the simulator's class overlap allows: `python -m benchmarks.severity_ceiling`.

A classifier is told all that a simulated coat can show in its current, free of noise.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score

from creepage.severity import PAPER
from instruments.simulated.physics.arrester import HUMIDITY_STEP_PCT, Arrester
from instruments.simulated.physics.coat import brush
from instruments.simulated.rig import HUMIDITY_ERROR_PCT, salt_for
from protocols.demo import ESDD_SPAN, SPECIMENS

COATS_IN_CLASS = 12_000


def ceilings() -> dict[str, float]:
    """Each hides one more thing that no record shows."""
    random = np.random.default_rng(0)
    # As in the demo: the classes take turns, and the aim is log-uniform within each.
    logs = np.log(np.clip([PAPER.bounds(name) for name in PAPER.names], *ESDD_SPAN))
    aims = np.exp(random.uniform(*logs.T, (COATS_IN_CLASS, len(logs))))
    coats = [brush("A", "arrester", str(n), salt_for(aim)) for n, aim in enumerate(aims.flat)]
    exact, unevenness = np.log([[c.esdd_mg_cm2 * c.conduction, c.hot_spot] for c in coats]).T
    classes = [PAPER.classify(coat.esdd_mg_cm2) for coat in coats]
    damp = exact + random.normal(0, HUMIDITY_ERROR_PCT / HUMIDITY_STEP_PCT, len(coats))
    arresters = [Arrester(f"SIM-A{n + 1}", 1, coats[0], random) for n in range(SPECIMENS)]
    specimens = np.arange(len(coats)) % SPECIMENS
    housings = np.log([arrester.housing for arrester in arresters])[specimens]

    def accuracy(conductance: np.ndarray) -> float:
        shown = np.column_stack([conductance, unevenness])
        borders, shown = LogisticRegression(C=1e3, max_iter=1000), shown - shown.mean(axis=0)
        scores = cross_val_score(borders, shown, classes, groups=specimens, cv=LeaveOneGroupOut())
        return float(scores.mean())

    return {
        "Told the exact humidity and housing": accuracy(exact),
        "Known specimen": accuracy(damp),
        "Unseen specimen": accuracy(damp + housings),
    }


if __name__ == "__main__":
    for name, ceiling in ceilings().items():
        print(f"{name}: {100 * ceiling:.1f} %")
