from benchmarks.kills import survive_kills


def test_stores_survive_a_few_kills(tmp_path):
    assert survive_kills(tmp_path, n_kills=3, seed=0).total() >= 3
