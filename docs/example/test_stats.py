from stats import mean, spread


def test_mean():
    assert mean([1, 2, 6]) == 3


def test_spread():
    assert spread([1, 2, 6]) == 5
