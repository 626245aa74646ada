from protocols.planning import Suggestion


def test_more_salt_than_dissolves_is_not_suggested():
    assert Suggestion(499, 0.5, 0.8, extrapolated=True).text.startswith("saturated brine")
    assert Suggestion(99, 0.5, 0.8, extrapolated=True).text.startswith("99 g of NaCl")
