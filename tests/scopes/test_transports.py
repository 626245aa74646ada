"""The contract and the link faults over each transport.

Every scope is read over each of its transports. The longer checks take one scope for each
transport, or all of them with CREEPAGE_TRANSPORTS=all.
"""

import os
from contextlib import ExitStack

import pytest

from instruments.simulated.scopes.catalogue import SCOPES, TRANSPORTS
from tests.link.transports import FRAMINGS, reachable, varied
from tests.scopes import contract, test_faults

ALL = os.environ.get("CREEPAGE_TRANSPORTS") == "all"
PAIRS = [(name, transport) for name in SCOPES for transport in TRANSPORTS[name]]
SOME = [("rohde-schwarz", "vxi11"), ("keysight", "hislip"), ("siglent", "usb")]
#: A fault on a serial line waits for the whole timeout. tests/link has those.
WITH_FAULTS = [pair for pair in PAIRS if pair[1] != "serial"] if ALL else SOME


@pytest.fixture
def over(serve):
    """`over(transport)` is a `serve` for it. With `small`, each block takes several requests."""
    with ExitStack() as stack:

        def served(name, transport, small):
            framing = FRAMINGS[transport]
            server = serve(name, framing=varied(framing, request_size=1024) if small else framing)
            stack.enter_context(reachable(server, transfer=500 if small else 1 << 20))
            return server

        yield lambda transport, small=False: lambda name: served(name, transport, small)


# test_contract.py does the same over a socket.
@pytest.mark.parametrize(("name", "transport"), [pair for pair in PAIRS if pair[1] != "socket"])
def test_headers_and_verbose_replies_on_and_off(name, transport, over, connect, signal):
    server = over(transport, small=True)(name)
    scope = connect(server)
    for server.simulator.fixed_style in contract.STYLES[0], contract.STYLES[-1]:
        contract.a_known_signal_comes_back_from_hostile_settings(scope, server, signal, 0.04)


@pytest.mark.parametrize("style", contract.STYLES if ALL else contract.STYLES[-1:], ids=str)
@pytest.mark.parametrize(("name", "transport"), PAIRS if ALL else SOME)
def test_the_whole_contract(name, transport, style, over, connect, signal):
    small = style.headers != style.verbose
    server = over(transport, small)(name)
    server.simulator.fixed_style = style
    scope = connect(server)
    for check in contract.CHECKS:
        # It interrupts at each request in turn, and a long record takes hundreds of small ones.
        if not (small and check is contract.an_interruption_anywhere_leaves_it_usable):
            check(scope, server, signal)


@pytest.mark.skipif(not ALL, reason="tests/link has each fault once on each transport")
@pytest.mark.parametrize(("name", "transport"), WITH_FAULTS)
def test_each_fault(name, transport, hastened, over, connect, signal):
    check = test_faults.test_each_fault_before_during_and_after_the_shot
    check(name, hastened, over(transport, small=True), connect, signal)


@pytest.mark.parametrize("damage", ["short", "long"])
@pytest.mark.parametrize(("name", "transport"), WITH_FAULTS)
def test_a_block_that_is_one_byte_out(name, transport, damage, hastened, over, connect):
    check = test_faults.test_a_block_that_is_one_byte_out_is_never_decoded
    check(name, damage, over(transport), connect, hastened)
