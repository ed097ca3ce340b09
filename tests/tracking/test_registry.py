import shutil

import pytest

from wavelens.errors import WavelensError
from wavelens.evaluation.promotion import Decision
from wavelens.tracking.registry import Registry


@pytest.fixture
def registry(site):
    """Version 1 is the champion; 2 and 3 are not yet judged."""
    registry = Registry(site.root, "wave_height")
    first = registry.client.get_model_version("wave-height", "1")
    for _ in range(2):
        registry.client.create_model_version(
            "wave-height", first.source, tags={"simulated": "True"}
        )
    return registry


def promote(champion):
    return Decision(True, [f"better than {champion}"])


def test_rollback_walks_back_and_is_not_undone(site, registry):
    for version in (2, 3):
        registry.settle(version, promote)
    assert site.aliases() == {"champion": 3, "previous": 2}
    site.wavelens("rollback")
    registry.settle(3, promote)
    assert site.aliases() == {"champion": 2, "previous": 1, "challenger": 3}
    assert registry.roll_back() == 1
    with pytest.raises(WavelensError, match="no previous champion"):
        registry.roll_back()
    assert registry.promote(None) == 2
    assert site.aliases() == {"champion": 2, "previous": 1}
    with pytest.raises(WavelensError, match="Cannot load"):
        registry.promote(9)


def test_a_decision_stored_before_a_kill_is_carried_out_not_made_again(site, registry):
    registry.client.set_model_version_tag("wave-height", "2", "decision", str(promote(1)))
    assert registry.settle(2, lambda _: Decision(False, [])) == "Promoted: better than 1."
    assert site.aliases() == {"champion": 2, "previous": 1}


def test_a_moved_project_keeps_its_champion(site, tmp_path):
    Registry(site.root, "wave_height")
    moved = shutil.move(site.root, tmp_path / "else where")
    registry = Registry(moved, "wave_height")
    assert registry.load(registry.alias("champion")).card["task"] == "wave_height"
    assert "else%20where" in registry.client.get_model_version_download_uri("wave-height", "1")
