import sys
from pathlib import Path

import pytest
from sites import new_site

from wavelens.project.layout import edited

SERVE = """
import mlflow, pandas
mlflow.set_tracking_uri("sqlite:///mlflow.db")
model = mlflow.pyfunc.load_model("models:/tides@champion")
print(model.predict(pandas.DataFrame({"path": ["data/raw/gauge/a.csv"]})).level.iloc[-1])
"""


@pytest.mark.slow
def test_a_task_from_another_package_goes_from_inbox_to_serving(server, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1] / "toy"), prepend=":")
    site = new_site(tmp_path)
    with edited(site / "dvc.yaml") as pipeline:
        pipeline["stages"]["train"]["foreach"].append("tides")
        pipeline["stages"]["gather"] = {
            "cmd": "${wavelens} stage gather",
            "deps": ["data/raw"],
            "outs": ["data/processed/tides", "data/processed/shards/tides"],
        }
    site.set({"tides": {"epochs": 40}, "retrain.settle_s": 0})
    readings = "".join(f"{n / 20},{n / 10 - 1}\n" for n in range(41))
    (site / "data/inbox/gauge/a.csv").write_text(f"pressure,level\n{readings}")

    assert "tides version 1. Promoted" in site.wavelens("retrain")
    assert "The level is off by 0.00 m." in site.wavelens("status")
    assert site.json("models/tides/card.json")["settings"]["epochs"] == 40
    assert float(site.run(sys.executable, "-c", SERVE).split()[-1]) == pytest.approx(3, abs=0.02)

    site.set({"tune.others": {"tides": {"cpu": {"epochs": [1, 30]}, "gpu": {"epochs": [1, 30]}}}})
    assert "(epochs 30)" in site.wavelens("tune", "--task", "tides", "--no-prune").split("best")[1]
