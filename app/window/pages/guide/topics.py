"""Which page of the manual fits what the window shows."""

from app.window.workspace import Workspace

FIRST_TOPIC = "install#the-first-start"
#: For each page of the window but the Bench page: a page of the manual, and a heading in it.
TOPICS = {
    "Coatings": "test#several-specimens-in-one-day",
    "Wash": "wash",
    "Results": "withstand#results",
    "Dataset": "export",
    "Models": "severity",
    "Equipment": "wiring#describe-the-bench",
    "Recipes": "recipes",
    "File": "signal#open-a-scope-file",
    "Recording": "window#files-from-another-recorder",
}
WASH_PROMPTS = ("wash-warning", "blank", "wash", "conductivity", "label")


def topic_for(page: str, workspace: Workspace) -> str:
    if page != "Bench":
        return TOPICS[page]
    runner = workspace.runner
    asked = runner.prompt.key if runner.prompt else ""
    if asked == "fault":
        return "troubleshooting"
    if asked in WASH_PROMPTS:
        return "wash"
    if not (runner.active and runner.run):
        return "signal"
    if "long_test" in (kinds := {key for key, table in runner.run.recipe.items() if table}):
        return "withstand#a-long-test"
    return "withstand" if "wetting" in kinds else "test"
