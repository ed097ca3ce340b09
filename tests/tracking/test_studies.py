import itertools

import pytest

from wavelens.tracking.studies import Search

CHOICES = [{"x": x, "size": size} for x, size in itertools.product(range(6), ([1, 2], [3, 4]))]


def bowl(choice, report):
    error = abs(choice["x"] - 2) + choice["size"][0]
    for epoch in range(1, 17):
        if report(epoch, error + 1 / epoch):
            break
    return error, {"latency_ms": 1.0}


def run(search, budget, objective=bowl):
    search.prepare()
    while search.run_one(objective, budget):
        pass
    return search.outcomes()


def test_a_study_tries_each_choice_once_prunes_and_finds_the_best(tmp_path):
    outcomes = run(Search(tmp_path, "bowl", CHOICES, 16, prune=True), budget=99)
    assert sorted(str(each.choice) for each in outcomes) == sorted(map(str, CHOICES))
    assert outcomes[0].choice == CHOICES[0]
    assert sum(each.state == "pruned" for each in outcomes) >= 6
    best = min((each for each in outcomes if each.error), key=lambda each: each.error)
    assert best.choice == {"x": 2, "size": [1, 2]}


def test_a_killed_study_resumes_without_repeating_a_trial(tmp_path):
    def killed(choice, report):
        raise KeyboardInterrupt

    search = Search(tmp_path, "bowl", CHOICES, 16, prune=False)
    first = run(search, budget=4)
    with pytest.raises(KeyboardInterrupt):
        run(search, 9, killed)
    outcomes = run(search, budget=9)
    assert outcomes[:4] == first
    assert len({str(each.choice) for each in outcomes}) == len(outcomes) == 9
