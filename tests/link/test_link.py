import math
import re
import socket
import threading
import time
from contextlib import closing, contextmanager, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from creepage.errors import CreepageError
from instruments.link import Link, to_number
from instruments.roles import InstrumentError
from instruments.simulated.framing import Lines
from instruments.simulated.server import Server, Simulator
from instruments.transcript import Event, Replay, Transcript
from tests.link.transports import FRAMINGS, reachable


class Parrot(Simulator):
    """It answers `SAY hex` with those bytes."""

    def handle(self, command):
        return bytes.fromhex(command[4:]) if command.startswith("SAY") else None

    def restart(self):
        pass


def say(reply):
    return f"SAY {reply.hex()}"


@contextmanager
def linked(transport="socket", **options):
    with (
        Server(Parrot(), FRAMINGS[transport]) as server,
        reachable(server),
        closing(Link(server.address, **options)) as link,
    ):
        yield server, link


def replaying(reply):
    events = [Event("a", "opened"), Event("a", "sent", "?\n")]
    return Link("a", transcript=Replay([*events, Event("a", "received", reply.decode("latin-1"))]))


every_transport = pytest.mark.parametrize("transport", FRAMINGS)


@every_transport
def test_text_numbers_and_blocks(transport):
    with linked(transport) as (_, link):
        assert link.query(say(b"12 \xb5S/cm\r\n")) == "12 µS/cm"
        data = b"\n#\r" * 400
        assert link.query_block(say(b"DAT2,#41200" + data + b"\n\n"), trailer=b"\n\n") == data
        assert link.query_block(say(b"#10\n\n")) == b""
        assert link.query_number(say(b"+1.5E-03\n")) == 0.0015


@pytest.mark.parametrize("transport", ["socket", "serial"])
def test_unknown_terminators_and_a_prompt(transport):
    with linked(transport, reply_ends="\r\n") as (_, link):
        for end in (b"\r", b"\r\n", b"\n", b"\r\n"):
            assert link.query(say(b"22.5" + end)) == "22.5"
        link.reply_ends = ">"
        assert link.query(say(b"echo\r\n\rvalue\n\r> ")) == "echo\r\n\rvalue"


@every_transport
@pytest.mark.parametrize("fault", ["refuse", "stall", "late", "cut_block", "garbage", "drop"])
def test_a_fault_breaks_the_link_until_it_is_reopened(hastened, transport, fault):
    with linked(transport, timeout_s=0.2 if transport == "serial" else 5) as (server, link):
        server.inject(fault, on="SAY")
        with pytest.raises(InstrumentError, match=re.escape(link.address)):
            link.query(say(b"first\n"))
        with pytest.raises(InstrumentError, match="Connect again"):
            link.query(say(b"second\n"))
        assert link.broken
        while not server.fired:  # A busy machine may time out before the server has the query.
            time.sleep(0.01)
        assert server.fired == [fault]
        server.heal()
        link.timeout_s = 5
        link.reopen()
        assert link.query(say(b"third\n")) == "third"


def test_refusal_lasts_until_it_is_healed():
    with linked() as (server, link):
        server.inject("refuse", times=math.inf)
        for _ in range(3):
            with pytest.raises(InstrumentError, match="closed the connection"):
                link.reopen()
                link.query(say(b"1\n"))


def test_a_port_where_nothing_listens():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"TCPIP0::127.0.0.1::{reserved.getsockname()[1]}::SOCKET"
        with pytest.raises(InstrumentError, match="Check"):
            Link(address, timeout_s=0.5).query("*IDN?")


def test_a_reply_that_trickles_for_ever_times_out():
    def trickle():
        with listener.accept()[0] as connection, suppress(OSError):
            while True:
                connection.send(b"1")
                time.sleep(0.01)

    listener, address = Lines.listen()
    threading.Thread(target=trickle, daemon=True).start()
    with listener, pytest.raises(InstrumentError, match="did not answer"):
        Link(address, timeout_s=0.2).query("*IDN?")


@pytest.mark.parametrize("address", ["", "scope", "127.0.0.1:5025", "COM3"])
def test_an_address_that_is_not_visa_gets_examples(address):
    with pytest.raises(InstrumentError, match="not a VISA address"):
        Link(address)


def test_a_missing_vendor_library_is_named(tmp_path):
    with Server(Parrot()) as server, pytest.raises(InstrumentError, match="could not be loaded"):
        Link(server.address, visa=str(tmp_path / "visa.dll"))


def test_synchronising_discards_leftovers():
    with linked() as (_, link):
        link.write(say(b"0\n\x00\xff\n"))
        assert link.synchronise(say(b"8800 Controller\n"), re.compile("Controller"))[:4] == "8800"


def test_a_failure_replays_and_a_changed_driver_is_noticed():
    transcript = Transcript()
    with linked(transcript=transcript) as (server, link):
        server.inject("drop", on="SAY")
        with pytest.raises(InstrumentError):
            link.query(say(b"1\n"))
    with pytest.raises(InstrumentError, match="closed the connection"):
        Link(link.address, transcript=Replay(transcript.events)).query(say(b"1\n"))
    with pytest.raises(InstrumentError, match="where the transcript has"):
        Link(link.address, transcript=Replay(transcript.events)).query("*IDN?")


@pytest.mark.parametrize(
    "text", ["words", "[1]", '{"kind": "sent"}', '{"address": "a", "kind": "sent", "text": 5}']
)
def test_a_file_that_is_no_transcript(text, tmp_path):
    (tmp_path / "wire").write_text(text)
    with pytest.raises(CreepageError, match="not a transcript"):
        Replay.load(tmp_path / "wire")


@pytest.mark.parametrize("text", ["", "nan", "inf", "9.91E+37", "1_0", "1,5", "1e999", "٣", "1 2"])
def test_what_is_not_a_number(text):
    assert to_number(text) is None


@pytest.mark.parametrize(
    "reply", [b"#0abc\n", b"#9999999999", b"#2-1\n", b"#15abcdef\n", b"1\n#11a\n", b"x" * 99]
)
def test_what_is_not_a_block(reply):
    with pytest.raises(InstrumentError, match="answered"):
        replaying(reply).query_block("?")


@given(st.binary(max_size=300), st.integers(3, 9), st.integers(0, 400))
def test_a_block_is_returned_whole_or_not_at_all(data, width, cut):
    block = b"#%d%0*d%b\n" % (width, width, len(data), data)
    assert replaying(block).query_block("?") == data
    with pytest.raises(InstrumentError):
        replaying(block[: cut % len(block)]).query_block("?")


@given(st.binary(max_size=40) | st.text("#019.,e+-\n ", max_size=14).map(str.encode))
def test_any_reply_gives_a_value_or_an_instrument_error(reply):
    with suppress(InstrumentError):
        assert replaying(reply + b"\n").query_number("?") == float(reply.strip().split(b"\n")[0])
    with suppress(InstrumentError):
        assert replaying(reply + b"\n").query_block("?") in reply
