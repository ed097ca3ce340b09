import pytest

from wavelens.settings.sections import Range
from wavelens.tracking.studies import Search

SPACE = {"x": list(range(7)), "size": [[1, 2], [3, 4]]}
FIRST = {"x": 4, "size": [3, 4]}


def bowl(choice, report):
    error = abs(choice["x"] - 2) + choice["size"][0] / 4
    for epoch in range(1, 17):
        if report(epoch, error + 1 / epoch):
            break
    return error, {"latency_ms": 1.0}


def search(folder, space=SPACE, prune=False):
    return Search(folder, "bowl", space, lambda choice: choice["x"] != 6, 16, prune)


def run(search, budget, objective=bowl):
    search.prepare(FIRST, budget)
    while search.run_one(objective, budget):
        pass
    return search.outcomes()


def test_a_study_tries_each_valid_choice_once_prunes_and_finds_the_best(tmp_path):
    outcomes = run(search(tmp_path, prune=True), budget=99)
    assert len({str(each.choice) for each in outcomes}) == len(outcomes) == 12
    assert outcomes[0].choice == FIRST
    pruned = [each for each in outcomes if each.pruned]
    assert len(pruned) >= 6
    assert all(0 < each.error - bowl(each.choice, lambda *_: True)[0] <= 0.5 for each in pruned)
    assert min(outcomes, key=lambda each: each.error).choice == {"x": 2, "size": [1, 2]}


def test_a_log_uniform_range_is_searched_and_its_importance_told(tmp_path):
    ranged = search(tmp_path, SPACE | {"x": Range(0.001, 100.0, log=True)})
    tried = [each.choice["x"] for each in run(ranged, budget=40)]
    assert min(tried) < 0.1
    assert min(abs(x - 2) for x in tried) < 0.5
    assert ranged.importances()["x"] > ranged.importances()["size"]


@pytest.mark.parametrize(("budget", "trials"), [(9, 9), (99, 12)])
def test_a_killed_study_resumes_without_repeating_or_losing_a_trial(budget, trials, tmp_path):
    def killed(choice, report):
        raise KeyboardInterrupt

    first = run(search(tmp_path), budget=4)
    with pytest.raises(KeyboardInterrupt):
        run(search(tmp_path), budget, killed)
    outcomes = run(search(tmp_path), budget)
    assert outcomes[:4] == first
    assert len({str(each.choice) for each in outcomes}) == len(outcomes) == trials
