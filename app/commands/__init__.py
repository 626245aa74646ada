"""Every command of the `creepage` program.

To add a command, write a function with Typer options in a module of this package, and list it in
`COMMANDS`. Its docstring, if any, follows the summary in its `--help`. A module is imported only
when one of its commands runs, so commands that need different libraries get different modules.
"""

#: Name → "module:function" and summary, in the order of `--help`.
COMMANDS = {
    "demo": ("demo:demo", "A test session on the simulated bench."),
    "live": ("live:live", "Show the bench's readings, with no recipe."),
    "chamber": ("live:chamber", "Read or set the climate chamber."),
    "energise": ("run:energise", "Drive a programmable source by hand."),
    "switch-off": ("run:switch_off", "Switch the voltage off, with no test running."),
    "run": ("run:run", "Guide a test in the terminal."),
    "batch": ("batch:batch", "Coat and dry several specimens together, from one slurry."),
    "resume": ("run:resume", "Go on with a run after a pause or a crash."),
    "recipes": ("recipes:recipes", "List the shipped recipes, check one, or copy one."),
    "board": ("board:show_board", "What is drying, due, mounted or waiting for its wash."),
    "handover": ("board:handover", "Leave a note on a run for the next shift."),
    "outcomes": (
        "outcomes:outcomes",
        "The outcomes of wetting tests, and the verdicts of withstand series.",
    ),
    "devices": ("devices:devices", "List the USB and serial devices of this computer."),
    "doctor": ("doctor:doctor", "Check each instrument, the signal and the wiring."),
    "simulate": (
        "simulate:simulate",
        "Serve the simulated bench on loopback until Ctrl-C, and write its bench file.",
    ),
    "esdd": ("esdd:esdd", "Work out one ESDD, with its uncertainty and class."),
    "wash": ("wash:wash", "Record the wash of a coating, which gives its ESDD."),
    "inspect": ("inspect:inspect", "Read a scope file, and say what is in it."),
    "import": ("import_files:import_scope_files", "Import scope files, by a manifest or by name."),
    "import-washes": ("import_washes:import_washes", "Import a wash log, working out each ESDD."),
    "export": ("export:export_set", "Export the captures, each with its ESDD."),
    "export-capture": ("export_csv:export_capture", "Write one capture's full record as CSV."),
    "export-series": ("export_csv:export_series", "Write a test's figures or its waveforms."),
    "captures": ("captures:captures", "List captures with their ESDD and class."),
    "exclude": ("exclusion:exclude", "Leave a capture out of exports and models."),
    "include": ("exclusion:include", "Accept a capture that was excluded or retaken."),
    "products": ("history:list_products", "List the exports and models, and which are stale."),
    "report": ("report:report", "Write a PDF report of a campaign, coating, test or series."),
    "trace": ("history:show_trace", "Show everything behind a row of the dataset."),
    "labels": ("report:labels", "Write printable stickers for specimens and their beakers."),
    "verify": ("storage:verify", "Check every record and file against its checksum."),
    "backup": ("storage:back_up", "Make a checked copy of a campaign, also during a run."),
    "last-backup": ("storage:last_backup", "Say how old the last good backup is, and where."),
    "restore": ("storage:restore", "Make a new campaign folder from a backup."),
    "rebuild": ("storage:rebuild_database", "Recover a lost, damaged or outdated database."),
    "write-off": ("storage:write_off", "Accept that a capture or series file is lost for good."),
    "monitor": ("monitor:monitor", "Run the flashover warning over a logged series."),
    "analyse": ("analyse:analyse", "Count the surges, charge and arcing in a long recording."),
    "predict": ("predict:predict", "Apply a trained model."),
    "figures": ("figures:figures", "Draw the arrester paper's Figures 7 to 10 from a campaign."),
    "classes": ("classes:classes", "Show a scheme of severity classes."),
    "plan": (
        "plan:plan_campaign",
        "Counts in each class against the target, and the slurry to mix next.",
    ),
    "layer": ("layer:layer", "The conductivity of a wet layer at 20 °C."),
    "selftest": ("selftest:selftest", "Work out ESDDs whose answers are known, for an auditor."),
    "guide": ("guide:guide", "Read the manual: list its pages, or show one."),
    "window": ("desktop:window", "Open the window."),
    "shortcut": ("desktop:shortcut", "Put a shortcut to the window on the desktop."),
    "support": ("desktop:support", "Collect versions and logs for a maintainer."),
    "step list": ("steps:list_steps", "The steps of an open run, with their captures."),
    "step retake": ("steps:retake", "Have a capture of a paused run taken again."),
    "step add": ("steps:add", "Have one more capture taken in a step of a paused run."),
    "step repeat": ("steps:repeat", "Have a step of a paused run done again."),
    "step skip": ("steps:skip", "Skip a step of a paused run, with a reason."),
    "train severity": (
        "severity:train_severity",
        "Train a model that estimates severity from a leakage current.",
    ),
    "train flashover": ("flashover:train_flashover", "Train the flashover network."),
    "evaluate severity": (
        "severity:evaluate_severity",
        "Score the severity methods on coatings that they were not trained on.",
    ),
    "evaluate flashover": (
        "flashover:evaluate_flashover",
        "Score the flashover networks on tests that they were not trained on.",
    ),
    "specimen add": ("specimen:add", "Register a specimen, without starting a test."),
    "specimen list": ("specimen:list_specimens", "List the specimens."),
    "specimen show": ("specimen:show", "Show a specimen's nameplate, photos and history."),
    "specimen photo": ("specimen:photo", "Keep photos of a specimen in the campaign."),
    "equipment add": (
        "equipment:add_entry",
        "Put an instrument, or its new certificate, into service.",
    ),
    "equipment list": ("history:list_equipment", "The register and the meter checks."),
    "equipment check": ("meter_check:meter_check", "Check the meter against a KCl standard."),
    "amend wash": (
        "amend:wash",
        "Correct the readings of the named washes, or of all those of some days.",
    ),
    "amend swap": (
        "amend:swap",
        "Exchange the readings of two coatings whose beakers were mixed up.",
    ),
    "amend move-wash": (
        "amend:move",
        "Withdraw a wash from the wrong coating, and give it to the right one.",
    ),
    "amend specimen": ("specimen:amend", "Correct a specimen's name, or any of its values."),
    "amend photo": ("specimen:withdraw", "Withdraw a photo that is wrong, or lost for good."),
    "amend area": (
        "amend:area",
        "Correct a specimen's washed area, and so the ESDD of its washes.",
    ),
    "amend overvoltage": (
        "amend:overvoltage",
        "Correct the time that a specimen is allowed above Uc.",
    ),
    "amend coating-class": ("amend:stated_class", "Correct a class that was imported alone."),
    "amend esdd": ("amend:esdd", "Correct an ESDD that was imported without its readings."),
    "amend salt": ("amend:salt", "Correct the mass of NaCl in a coating's slurry."),
    "amend shunt": (
        "amend:shunt",
        "Correct the shunt, and so the current of its captures and tests.",
    ),
    "amend divider": (
        "amend:divider",
        "Correct the divider ratio, and so the voltage of its captures and tests.",
    ),
    "amend outcome": ("amend:outcome", "Correct or withdraw the outcome of a wetting test."),
    "amend classes": ("amend:classes", "Choose the campaign's class scheme."),
    "amend check": (
        "amend:withdraw",
        "Withdraw a meter check that was itself wrong, and lift its flags.",
    ),
}

#: The first word of each command that has two → its summary.
GROUPS = {
    "step": "List the steps of a run. Retake, add, repeat or skip, until the wash.",
    "train": "Train a model.",
    "evaluate": "Score methods on held-out data.",
    "specimen": "The specimen register.",
    "equipment": "The equipment register, and checks of the conductivity meter.",
    "amend": "Correct a record, with a reason. The old value is kept.",
}
