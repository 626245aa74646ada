from creepage.monitoring.replay import replay_file


def test_a_replay_is_in_order_of_time_and_gives_no_orders(tmp_path):
    (tmp_path / "log.csv").write_text("1\n" * 200 + "90\n" + "0\n" * 100 + "1\n" * 200)
    lines = replay_file(tmp_path / "log.csv", 1, 1).lines()
    assert lines[0] == "200 s: danger. A peak reached 100 mA."
    assert lines[1].startswith("Flashover at")
