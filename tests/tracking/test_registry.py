import re
import shutil
import sys
import threading
from contextlib import suppress

import pytest

from wavelens.errors import WavelensError
from wavelens.evaluation.promotion import Decision
from wavelens.tracking import local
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
    assert registry.load(registry.aliases()["champion"]).card["task"] == "wave_height"
    assert "else%20where" in registry.client.get_model_version_download_uri("wave-height", "1")


@pytest.mark.slow
def test_a_rollback_that_is_killed_at_any_step_is_whole_or_not_begun(site, registry, monkeypatch):
    writes = [
        name for name in dir(registry.client) if re.match("(set|delete)_registered_model_", name)
    ]
    for survives in range(7):
        for version in (1, 2, 3):
            registry.promote(version)
        before, left = registry.aliases(), iter(range(survives))
        with monkeypatch.context() as patch, suppress(StopIteration, RuntimeError):
            for name in writes:
                write = getattr(registry.client, name)
                patch.setattr(registry.client, name, lambda *a, w=write, n=left: (next(n), w(*a)))
            registry.roll_back()
        seen = site.aliases()
        assert seen["champion"] in (2, 3)
        assert seen["champion"] != seen.get("previous")
        assert registry.aliases() in (before, {"champion": 2, "challenger": 3, "previous": 1})


def test_a_rollback_waits_for_a_judgement(site, registry):
    registry.settle(2, promote)
    waiting = threading.Thread(target=registry.roll_back)

    def slowly(champion):
        waiting.start()
        waiting.join(1)
        return promote(champion)

    registry.settle(3, slowly)
    waiting.join()
    assert site.aliases() == {"champion": 2, "previous": 1, "challenger": 3}


@pytest.mark.slow
def test_the_champion_loads_without_mlflow_until_someone_moves_its_alias(site, registry):
    script = (
        "import sys; from wavelens.api import Workspace\n"
        "Workspace().load_model('wave_height'); print('mlflow' in sys.modules)"
    )
    registry.promote(2)
    assert site.run(sys.executable, "-c", script) == "False\n"
    site.mlflow.set_registered_model_alias("wave-height", "champion", "3")
    assert site.run(sys.executable, "-c", script) == "True\n"
    assert local.exported_champions(site.root) == {"wave-height": 3}
