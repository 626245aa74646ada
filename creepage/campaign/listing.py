"""Every capture with its label and metrics, to filter and sort."""

import json
import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from creepage import __version__
from creepage.atomic import unguarded_atomic_path
from creepage.campaign import rows
from creepage.campaign.layout import CACHE
from creepage.campaign.records import Capture, Coating, Wash
from creepage.campaign.store import Campaign
from creepage.capture_flags import NEED_A_LEAD, has_open_lead
from creepage.errors import CreepageError, explain
from creepage.progress import Progress, no_progress
from creepage.severity import scheme_of

CAPTURE_FIELDS = (
    *("id", "at", "specimen", "coating", "purpose", "status", "status_reason", "voltage_kv"),
    *("measured_kv", "temperature_c", "humidity_pct", "flags", "operator", "note", "source"),
)
LABEL_FIELDS = ("esdd_mg_cm2", "uncertainty_mg_cm2", "severity_class", "simulated")
#: As in `creepage.analysis.metrics.Metrics`.
METRIC_FIELDS = (
    *("rms_a", "peak_a", "fundamental_hz", "thd", "harmonics_a", "phase_deg"),
    *("resistive_peak_a", "resistive_third_a", "voltage_rms_v"),
    *("offset_a", "ac_rms_a", "third_a", "cycle_hz"),
)
#: Raise this when a metric changes, so that no cache keeps the old figure.
METRICS_REVISION = 5
FIELDS = (*CAPTURE_FIELDS, *LABEL_FIELDS, *METRIC_FIELDS, "problem")


@dataclass(frozen=True)
class Listed:
    """`listed[name]` is any of `FIELDS`: None where it is unknown, or not yet measured."""

    capture: Capture
    wash: Wash | None
    severity_class: str | None
    metrics: dict[str, Any] | None = None
    #: Damage to its record or its label, or why the metrics could not be measured.
    problem: str | None = None

    def __getitem__(self, name: str) -> Any:
        if name == "at":
            return self.capture.recorded_at
        if name in NEED_A_LEAD and has_open_lead(self.capture.flags):
            return None
        if name in METRIC_FIELDS:
            return self.metrics.get(name) if self.metrics else None
        if name in ("esdd_mg_cm2", "uncertainty_mg_cm2"):
            return getattr(self.wash, name, None)
        return getattr(self.capture if name in CAPTURE_FIELDS else self, name)

    @property
    def simulated(self) -> bool:
        return self.capture.simulated or bool(self.wash and self.wash.simulated)

    @property
    def remarks(self) -> str:
        said = [
            "SIMULATED" if self.simulated else "",
            self.problem,
            *self.capture.status_reason.split("; "),
            *self.capture.flags,
            self.capture.note,
        ]
        return "; ".join(filter(None, dict.fromkeys(said)))


def listing(campaign: Campaign) -> list[Listed]:
    """From the records alone, and so at once. `with_metrics` reads the waveforms.

    A damaged record is listed as its second copy has it, with a `problem`.
    """
    with campaign.transaction():
        captures, damaged = campaign.all_with_copies(Capture)
        washes, damaged_washes = campaign.all_with_copies(Wash)
        coatings, _ = campaign.all_with_copies(Coating)
        scheme = scheme_of(campaign)
    labels: dict[str | None, tuple[Wash | None, str]]
    labels = {each.id: (None, each.stated_class) for each in coatings if each.stated_class}
    labels |= {wash.coating: (wash, scheme.classify(wash.esdd_mg_cm2)) for wash in washes}
    listed = [Listed(capture, *labels.get(capture.coating, (None, None))) for capture in captures]
    if not (damaged or damaged_washes):
        return listed
    return [
        replace(
            each,
            problem=damaged.get(each.capture.id)
            or damaged_washes.get(each.wash.id if each.wash else ""),
        )
        for each in listed
    ]


def with_metrics(
    campaign: Campaign, listed: Sequence[Listed], progress: Progress = no_progress
) -> list[Listed]:
    """Metrics are cached under all that they depend on, so no amendment leaves them stale."""
    path = campaign.folder / CACHE / f"metrics-{__version__}-{METRICS_REVISION}.txt"
    cache = _read_cache(path)
    cached, measured = len(cache), []
    try:
        for done, each in enumerate(listed):
            progress(done / len(listed), f"Measuring {each.capture.id}")
            capture = each.capture
            key = (
                f"{capture.sha256} {capture.current_gain} {capture.voltage_gain} {capture.mains_hz}"
            )
            try:
                if key not in cache:
                    cache[key] = _measure(campaign, capture)
                measured.append(replace(each, metrics=cache[key]))
            except (CreepageError, OSError) as error:
                measured.append(replace(each, problem=explain(error)))
    finally:
        if len(cache) > cached:
            with suppress(OSError):  # Read-only media do without.
                path.parent.mkdir(exist_ok=True)
                with unguarded_atomic_path(path) as temporary:
                    content = json.dumps(cache).encode()
                    temporary.write_bytes(b"%d\n%s" % (zlib.crc32(content), content))
    return measured


def _read_cache(path: Path) -> dict[str, dict[str, Any]]:
    """Its first line is the checksum of the rest."""
    with suppress(OSError, ValueError):
        checksum, content = path.read_bytes().split(b"\n", 1)
        if int(checksum) == zlib.crc32(content):
            return json.loads(content)
    return {}


def matching(listed: Iterable[Listed], search: str = "", **equal: Any) -> list[Listed]:
    """Those whose fields equal the values given, in any letter case, and that mention `search`."""
    wanted = {_field(name): value for name, value in equal.items() if value is not None}

    def folded(value: Any) -> Any:
        return value.casefold() if isinstance(value, str) else value

    def mentions(each: Listed) -> bool:
        texts = (each[name] for name in (*CAPTURE_FIELDS, "severity_class"))
        return any(
            search.casefold() in str(t).casefold() for t in texts if isinstance(t, str | list)
        )

    return [
        each
        for each in listed
        if all(folded(each[name]) == folded(value) for name, value in wanted.items())
        and (not search or mentions(each))
    ]


def ordered(listed: Sequence[Listed], by: str, descending: bool = False) -> list[Listed]:
    """Classes go from light to heavy, and unknown values last."""
    by = "esdd_mg_cm2" if by == "severity_class" else _field(by)
    known = [each for each in listed if each[by] is not None]
    known.sort(key=lambda each: each[by], reverse=descending)
    return known + [each for each in listed if each[by] is None]


def _field(name: str) -> str:
    if name not in FIELDS:
        raise CreepageError(f"Captures have no {name!r}. Choose from {', '.join(FIELDS)}.")
    return name


def _measure(campaign: Campaign, capture: Capture) -> dict[str, Any]:
    from creepage.analysis.metrics import trusted_metrics

    # Without its flags, which are no part of the cache's key. `Listed` applies them.
    metrics = trusted_metrics(campaign.waveform(capture), capture.mains_hz)
    return json.loads(rows.to_json(asdict(metrics)))
