"""What VXI-11, HiSLIP and USB do that a plain socket does not."""

import socket
import time
from contextlib import closing, contextmanager

import pytest
import pyvisa

from instruments.link import Link
from instruments.roles import InstrumentError
from instruments.simulated.hislip import Hislip
from instruments.simulated.server import Server
from instruments.simulated.vxi11 import Vxi11
from instruments.transcript import Replay, Transcript
from tests.instruments.wiring import Canned
from tests.link.transports import FRAMINGS, reachable, varied
from tests.link.usb_mock import UsbCable

DATA = bytes(range(256)) * 400
BLOCK = b"#6102400" + DATA
with_end_flag = pytest.mark.parametrize("transport", ["vxi11", "hislip", "vicp", "usb"])
over_lan = pytest.mark.parametrize("framing", [Vxi11, Hislip])


@contextmanager
def linked(framing, replies, transfer=1 << 20, **options):
    with (
        Server(Canned(b"\n", replies), FRAMINGS.get(framing, framing)) as server,
        reachable(server, transfer=transfer),
        closing(Link(server.address, **options)) as link,
    ):
        yield server, link


def test_each_small_vxi11_request_gets_the_whole_timeout():
    framing = varied(Vxi11, request_size=1024, read_s=0.001)
    with linked(framing, {"DATA?": BLOCK + b"\n"}, timeout_s=2) as (_, link):
        assert link.query_block("DATA?") == DATA


@pytest.mark.parametrize(
    "framing",
    [
        varied(Vxi11, request_size=61),
        varied(Hislip, request_size=61),
        varied(Hislip, request_size=61, overlapped=True),
    ],
)
def test_messages_longer_than_a_request(framing, capsys):
    long = "Q" * 200
    with linked(framing, {long: b"#3256" + DATA[:256] + b"\n", "A": b"1\n"}) as (_, link):
        for _ in range(2):
            link.write("NO REPLY")
            assert link.query_block(long) == DATA[:256]
            assert link.query("A") == "1"
    assert not capsys.readouterr().out


@pytest.mark.parametrize("transfer", [52, 500, 1024])
def test_usb_transfers_that_fill_whole_packets(transfer):
    with linked(UsbCable, {"DATA?": b"#42000" + DATA[:2000] + b"\n"}, transfer) as (_, link):
        assert link.query_block("DATA?") == DATA[:2000]


@with_end_flag
def test_the_end_flag_closes_a_reply_also_in_a_replay(transport):
    replies = {"A": b"1.5", "B": b"#13ab\n", "C": b"#12ab\n", "D": b"2\n"}

    def converse(link):
        assert link.query_number("A") == 1.5
        assert link.query_block("B") == b"ab\n"
        assert link.query_block("C", trailer=b"\n\n") == b"ab"
        assert link.query("D") == "2"

    transcript = Transcript()
    with linked(transport, replies, transcript=transcript, timeout_s=2) as (_, link):
        converse(link)
    converse(Link(link.address, transcript=Replay(transcript.events)))


def test_a_pause_on_a_socket_does_not_end_a_reply(monkeypatch):
    pieces = iter([b"2", b"", b"8.5\n"])
    monkeypatch.setattr(pyvisa.resources.TCPIPSocket, "read_bytes", lambda *_, **__: next(pieces))
    with linked("socket", {}) as (_, link):
        assert link.query_number("A") == 28.5


@with_end_flag
@pytest.mark.parametrize("trailer", [b"\n", b"\n\n"])
def test_a_trailer_never_fills_a_block_that_is_one_byte_short(transport, trailer):
    with (
        linked(transport, {"B": b"#13ab" + trailer}, timeout_s=2) as (_, link),
        pytest.raises(InstrumentError, match="stated length"),
    ):
        link.query_block("B", trailer=trailer)


@over_lan
@pytest.mark.parametrize(
    ("fault", "words"), [("stall", "did not answer within 0.2 s"), ("drop", "closed the conn")]
)
def test_a_dead_link_fails_soon_and_in_plain_words(framing, fault, words):
    with linked(framing, {}) as (server, link):
        link.timeout_s = 0.2
        link.reopen()
        server.inject(fault, on="A")
        start = time.monotonic()
        with pytest.raises(InstrumentError, match=words):
            link.query("A")
        assert time.monotonic() - start < 4  # pyvisa-py's own waits are 5 s.


@over_lan
@pytest.mark.parametrize(("listens", "words"), [(True, "within 0.2 s"), (False, "refused|within")])
def test_a_dead_peer_at_the_start(framing, listens, words):
    with socket.socket() as peer:
        peer.bind(("127.0.0.1", 0))
        if listens:
            peer.listen()
        start = time.monotonic()
        with pytest.raises(InstrumentError, match=words):
            Link(framing.address(peer.getsockname()[1]), timeout_s=0.2)
        assert time.monotonic() - start < 4


@over_lan
def test_plain_pyvisa_can_use_the_servers(framing):
    replies = {"A": b"1.5\n", "DATA?": BLOCK + b"\n"}
    with (
        Server(Canned(b"\n", replies), framing) as server,
        pyvisa.ResourceManager("@py").open_resource(server.address, read_termination="\n") as other,
    ):
        assert other.query("A") == "1.5"
        assert other.query_binary_values("DATA?", "B", container=bytes) == DATA
        assert other.read_stb() == 0
        other.timeout = 20
        with pytest.raises(pyvisa.VisaIOError, match="TMO"):
            other.query("NO REPLY")
