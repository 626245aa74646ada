"""Starting the program, and whole runs on the simulated bench."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, in_command
from protocols.recipes.recipe import SHIPPED


def rows(scratch: Path) -> Iterator[Row]:
    yield in_command("--help", "", "--help", repeats=5)
    demo = ("demo", "--headless", "--campaign")
    for coatings in (28, 275):
        folder, size = scratch / str(coatings), f"{coatings} coatings"
        yield in_command("Simulated arrester tests", size, *demo, folder, "--coatings", coatings)
        yield in_command("Board", size, "board", "--campaign", folder, repeats=3)
    for minutes in (10, 100):
        recipe = scratch / f"{minutes}.toml"
        text = SHIPPED["insulator-b"].read_text(encoding="utf-8")
        recipe.write_text(text.replace("duration_min = 100", f"duration_min = {minutes}"), "utf-8")
        options = (scratch / f"wet-{minutes}", "--coatings", 1, "--recipe", recipe)
        yield in_command("Simulated wetting test", f"{minutes} minutes", *demo, *options)
