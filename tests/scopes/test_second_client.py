"""Another program that reads the same scope changes which channel is sent."""

import pytest

from instruments.roles import InstrumentError
from tests.scopes.known_signal import SHORT

#: The command that selects a channel, and the query for its samples.
TRANSFERS = {
    "keysight": (":WAV:SOUR CHAN{}", ":WAV:DATA?"),
    "tektronix-mdo3": ("DAT:SOU CH{}", "CURV?"),
    "rigol-dho4000": (":WAV:SOUR CHAN{}", ":WAV:DATA?"),
    "siglent": (":WAV:SOUR C{}", ":WAV:DATA?"),
}


@pytest.mark.parametrize("switches_back", [False, True])
@pytest.mark.parametrize("name", TRANSFERS)
def test_the_voltage_is_never_taken_for_the_current(name, switches_back, serve, connect, signal):
    server, (select, samples) = serve(name), TRANSFERS[name]
    scope = connect(server)
    query_block, upsets = scope.link.query_block, [samples]

    def meddled_with(query, **options):
        if query not in upsets:
            return query_block(query, **options)
        upsets.clear()
        server.simulator.handle(select.format(2))
        block = query_block(query, **options)
        if switches_back:
            server.simulator.handle(select.format(1))
        return block

    scope.link.query_block = meddled_with
    with pytest.raises(InstrumentError, match="another program"):
        scope.capture(SHORT)
    signal.check(scope.capture(SHORT), SHORT)
