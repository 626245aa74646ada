from protocols.bench.writer import BACKLOG_JOBS, Writer


def test_a_burst_from_many_positions_is_no_backlog():
    one, many = Writer(), Writer(positions=15)
    for _ in range(BACKLOG_JOBS):
        one.submit(lambda: None)
        many.submit(lambda: None)
    assert (bool(one.backlog), bool(many.backlog)) == (True, False)
