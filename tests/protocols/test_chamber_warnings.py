"""A chamber that asks for water while it runs on."""

from protocols.journal.events import Ending, Warned
from protocols.journal.history import History
from tests.lab import quick_recipe


def test_a_warning_is_shown_and_noted_once_and_the_run_goes_on(open_lab):
    lab = open_lab(chamber="weiss")
    run = lab.start(quick_recipe(drying={"duration_h": 1}, record={"min_rate_hz": 10_000}))
    lab.servers["chamber"].simulator.warning = True
    assert lab.work(run) is Ending.FINISHED

    warning = "The chamber warns: Demineralised water is low."
    assert warning in lab.bench.status().troubles
    assert [each.event.text for each in History(lab.campaign, run).all(Warned)].count(warning) == 1
