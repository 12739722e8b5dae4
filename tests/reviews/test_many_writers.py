from benchmarks.decisions import make_collection, write_at_once


def test_every_acknowledged_decision_survives_other_writers_and_kills(tmp_path):
    counts = write_at_once(make_collection(tmp_path, 50), n_writers=3, count=60, n_killed=2)
    assert counts["lost"] == 0
    assert 60 + 2 * 15 <= counts["acknowledged"] < 3 * 60
    assert counts["stored but not acknowledged"] <= 2
