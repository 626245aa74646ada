"""The recipe and the bench that are frozen in a run, in the words of their forms."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, get_args

from pydantic import BaseModel

from app.report.content.blocks import Block, facts, section
from creepage.campaign.key_words import describe_key, describe_value
from creepage.campaign.records import Run
from instruments.bench import Bench
from protocols.recipes.labels import LABELS

#: From a table's name, or none, and a key to its label. Empty for a key that today's forms lack.
Labeller = Callable[[str, str], str]


def run_settings(run: Run) -> Iterator[Block]:
    yield from section(f"Recipe of run {run.id}", facts(_in_words(run.recipe, _recipe_label)))
    yield from section(f"Bench of run {run.id}", facts(_in_words(run.bench, _bench_label)))


def _in_words(frozen: Mapping[str, Any], label: Labeller, table: str = "") -> dict[str, str]:
    words = {}
    for key, value in frozen.items():
        name = label(table, key) or describe_key(key).capitalize()
        if isinstance(value, dict):
            inside = _in_words(value, label, key)
            words[name] = " · ".join(f"{what}: {text}" for what, text in inside.items())
        elif value is not None:
            again = f"{name} (also)" if name in words else name
            words[again] = describe_value(key, value)
    return words


def _recipe_label(table: str, key: str) -> str:
    return LABELS.get(f"{table}.{key}" if table else key, ("",))[0].removesuffix(", ±")


def _bench_label(table: str, key: str) -> str:
    holder = Bench.model_fields[table].annotation if table in Bench.model_fields else Bench
    for model in (holder, *get_args(holder)):
        if isinstance(model, type) and issubclass(model, BaseModel) and key in model.model_fields:
            return (model.model_fields[key].title or "").partition(" (")[0]
    return ""
