from benchmarks.simulation import SCENARIOS, measure


def test_noise_is_rarely_red_and_a_dead_case_is_named():
    unchanged, dead = measure(SCENARIOS["unchanged"], runs=60), measure(SCENARIOS["dead"], runs=30)
    assert unchanged.red <= 0.05 and unchanged.replays <= 200
    assert dead.named == 1
