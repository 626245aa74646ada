"""Reads the contents of a format 1 severity model as today's, with the same answers."""

from typing import Any

from creepage.prediction.severity.envelope import is_wide

#: The features in which format 1 measured the distance between records, in its order.
CURRENT_FEATURES = [
    *("test voltage", "RMS", "RMS above clean", "RMS added in quadrature"),
    *("fundamental added in quadrature", "peak", "spread of the peaks"),
    *("change from cycle to cycle", "second harmonic", "third harmonic", "fifth harmonic"),
    *("seventh harmonic", "higher harmonics", "clean third harmonic"),
    *("share of the fundamental added", "clean RMS"),
    *("phase of the third harmonic (cosine)", "phase of the third harmonic (sine)"),
    *("phase of the fifth harmonic (cosine)", "phase of the fifth harmonic (sine)"),
]
SIZES = ["test voltage", "RMS", "clean RMS", "RMS above clean", "RMS added in quadrature"]


def upgraded(old: dict[str, Any]) -> dict[str, Any]:
    regressions = old["regressions"]
    low, high = old["envelope"]["climate"].get("humidity_pct", (0, 0))
    if is_wide("humidity_pct", low, high):
        # Such a model took humidity only together with temperature, and is wrong without them.
        regressions = [each for each in regressions if "climate" in each["groups"]] or regressions
    specimens = regressions[-1]["specimens"] if regressions else []
    return old | {
        "training_set": old["training_set"] | {"specimens": specimens},
        "envelope": old["envelope"] | {"names": CURRENT_FEATURES, "lightest_mg_cm2": 0},
        "scores": old["scores"] | {"predictions": [], "anova": {}},
        "classifier": old["classifier"] and old["classifier"] | {"climate": []},
        "regressions": [new for each in regressions for new in _regressions(each)],
    }


def _regressions(old: dict[str, Any]) -> list[dict[str, Any]]:
    """One fit had two margins: for trained specimens, and for others."""
    groups = [name for name in old["groups"] if name != "climate"]
    groups += ["temperature", "humidity"] * ("climate" in old["groups"])
    members = [
        {
            "names": SIZES if name == "surface through the RMS values" else old["names"],
            "process": process | {"offsets": {}},
        }
        for name, process in old["members"].items()
    ]
    common = old | {"members": members, "circuit": None, "doubt_weight": 0}
    return [
        common | {"choice": {"groups": groups, "specimens": specimens}, "margin": old[margin]}
        for specimens, margin in ((old["specimens"], "margin"), ([], "stranger_margin"))
    ]
