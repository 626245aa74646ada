"""Scores on simulated wetting tests: `python -m benchmarks.flashover_study [TESTS]`."""

import sys
from dataclasses import replace

import numpy as np

from benchmarks.wetting import PROCEDURE_B, TROUGH, Plan, WettingTest
from creepage.monitoring.inputs import NAMES
from creepage.prediction.flashover.cases import Case, early_inputs, ending_s, select
from creepage.prediction.flashover.results import Study, WarningScore
from creepage.prediction.flashover.study import evaluate
from instruments.simulated.rig import salt_for

SALTS_G_PER_L = (15, 20, 25, 30)
#: Test voltage in kV → a range of deposits round the one that flashes over.
DEPOSITS_MG_CM2 = {6.35: (0.05, 0.35), 8.0: (0.025, 0.175)}
CUTOFF_S = 30.0
RATE = 10_000


def run(plan: Plan, salt_g_per_l: float, seed: int) -> tuple[Case, Case | None]:
    """One test in 0.8 s records, one a second: as a whole, and as it stood at the cut-off."""
    test = WettingTest(plan, salt_g_per_l, seed)
    results = list(test.run(0.8, 0.2, RATE))
    totals = test.monitor.totals()
    inputs = [totals[name] for name in NAMES]
    whole = Case(f"test {seed}", inputs, test.rig.true_outcome, simulated=True, totals=totals)
    early = early_inputs(results, totals["voltage_v"], CUTOFF_S)
    return whole, replace(whole, inputs=early) if early and ending_s(totals) > CUTOFF_S else None


def show(study: Study) -> None:
    print(f"\n{study.summary} Outcomes 0, 1, 2: {np.bincount(study.outcomes)}")
    for table in study.tables():
        print(*table.lines(), sep="\n")


def agreement(cases: list[Case]) -> str:
    same = sum(case.outcome == case.totals["suggested_outcome"] for case in cases)
    return f"The monitor suggested the true outcome in {same} of {len(cases)} tests."


def main(count: int) -> None:
    pairs = [run(TROUGH, SALTS_G_PER_L[seed % 4], seed) for seed in range(count)]
    troughs = [whole for whole, _ in pairs]
    show(evaluate(select(troughs)))
    print(agreement(troughs))
    show(evaluate(select([early for _, early in pairs if early], CUTOFF_S)))
    for kv, deposits in DEPOSITS_MG_CM2.items():
        plan = replace(PROCEDURE_B, voltage_kv=kv, limit_s=2400)
        salts = salt_for(1, "insulator") * np.geomspace(*deposits, count // 15)
        discs = [run(plan, salt, seed)[0] for seed, salt in enumerate(salts)]
        print(f"\nInsulators at {kv:g} kV: {WarningScore.of(discs)}\n{agreement(discs)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 300)
