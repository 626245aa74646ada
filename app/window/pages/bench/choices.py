"""What the campaign has to offer for a new test: its specimens and its open runs."""

from dataclasses import dataclass

from creepage.campaign.records import Run, Specimen
from creepage.campaign.store import Campaign
from protocols.demo import long_test_names, next_demo_test, shortened
from protocols.engine.board import InFlight, Stage, board
from protocols.journal.history import open_runs
from protocols.prompts import Field
from protocols.recipes.recipe import Recipe
from protocols.specimens import specimen_fields
from protocols.technician import with_nameplate


@dataclass(frozen=True)
class Choices:
    """What the campaign has to offer for one recipe."""

    recipe: Recipe
    specimens: list[Specimen]
    #: The open runs, the most urgent first.
    to_resume: list[InFlight]
    #: Their records, by id.
    runs: dict[str | None, Run]
    #: In the demo: the next specimen, and the recipe with a slurry for it.
    demo_test: tuple[str, Recipe] | None
    #: In the demo of a long test: a new specimen for each position.
    demo_names: list[str]

    def with_it(self, run: InFlight) -> list[InFlight]:
        """This open run, and the others of its exposure."""
        exposure = self.runs[run.run].exposure
        shared = [each for each in self.to_resume if self.runs[each.run].exposure == exposure]
        return shared if exposure else [run]

    def resume_words(self, run: InFlight, now: float) -> str:
        left = [each for each in self.with_it(run) if each.stage is not Stage.OUT] or [run]
        named, others = run if run in left else left[0], len(left) - 1
        words = f"Resume {named.specimen}" + f" and {others} more" * bool(others)
        if run.part_way:
            return words
        words, due = f"{words}: {run.state}", run.due(now)
        return f"{words}{', due' * (run.stage is not Stage.DUE)} {due}" if due else words

    def as_run(self, recipe: Recipe) -> Recipe:
        """The demo aims the slurry, and shortens a long test."""
        if not self.demo_test:
            return recipe
        aimed = self.demo_test[1].slurry
        return recipe.changed("slurry", nacl_g=aimed.nacl_g) if aimed else shortened(recipe)

    def fields(self, known: Specimen | None) -> tuple[Field, ...]:
        fields = specimen_fields(self.recipe, known)
        return with_nameplate(fields) if self.demo_test else fields


def read_choices(campaign: Campaign, recipe: Recipe, now: float, seed: int | None) -> Choices:
    runs: dict[str | None, Run] = {run.id: run for run in open_runs(campaign)}
    rows = (row for row in board(campaign, now) if row.run in runs)
    by_urgency = sorted(rows, key=lambda row: (not row.in_doubt, row.due_at or 0))
    demo_test = None if seed is None else next_demo_test(campaign, recipe, seed)
    names = long_test_names(campaign, recipe) if demo_test and recipe.long_test else []
    return Choices(recipe, campaign.all(Specimen), by_urgency, runs, demo_test, names)
