from dataclasses import replace

import pytest
import torch
from torch import nn

from wavelens.training import devices, loop
from wavelens.training.loop import Callbacks, Schedule, fit, learning_rate
from wavelens.training.recipe import Recipe

RECIPE = Recipe(epochs=30, batch_size=8, learning_rate=0.2, weight_decay=0)


class Line:
    """y = 3x - 1, with noise that is drawn afresh at each step."""

    x = torch.linspace(-1, 1, 32)[:, None]

    def __len__(self):
        return 32

    def batch(self, examples):
        return (examples,)

    def loss(self, network, batch):
        (examples,) = batch
        y = 3 * self.x[examples] - 1 + 0.01 * torch.randn(len(examples), 1)
        return (network(self.x[examples]).float() - y).square().mean()

    def validation_error(self, network):
        return (network(self.x) - 3 * self.x + 1).abs().max().item()


def fitted(recipe=RECIPE, **callbacks):
    return fit(
        lambda: nn.Linear(1, 1), Line(), recipe, devices.pick_device(), Callbacks(**callbacks)
    )


Line.x = Line.x.to(devices.pick_device())


def test_the_loop_finds_a_line():
    network, history = fitted()
    assert [network.weight.item(), network.bias.item()] == pytest.approx([3, -1], abs=0.03)
    assert [epoch.number for epoch in history] == list(range(1, 31))


def test_the_rate_warms_up_and_follows_a_cosine():
    recipe = replace(RECIPE, warmup_share=0.2, final_learning_rate=0.02)
    rates = [learning_rate(recipe, progress) for progress in (0.1, 0.2, 0.6, 1)]
    assert rates == pytest.approx([0.1, 0.2, 0.11, 0.02])


def test_an_interrupted_training_resumes_to_the_same_model(tmp_path, monkeypatch):
    def interrupt(epoch):
        if epoch.number == 7:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_INTERVAL_S", 0)
    with pytest.raises(KeyboardInterrupt):
        fitted(checkpoint=tmp_path / "state", on_epoch=interrupt)
    later = []
    _, history = fitted(checkpoint=tmp_path / "state", on_epoch=later.append)
    assert later[0].number == 8
    assert history == fitted()[1]


class Repeating:
    """What a CUDA graph does, as far as a CPU can: it knows only the tensors that it was given."""

    replays = 0

    def warm_up(self, work):
        work()

    def record(self, work):
        def replay():
            self.replays += 1
            work()

        return replay


def test_replayed_steps_train_the_same_model(monkeypatch):
    uneven, recorder = replace(RECIPE, batch_size=10), Repeating()
    plain = fitted(uneven)[1]
    monkeypatch.setattr(loop, "recorder_for", lambda *_: recorder)
    assert fitted(uneven)[1] == plain
    assert recorder.replays == 4 * 30 - 2 * 3


def test_a_failed_recording_falls_back_to_plain_steps(monkeypatch, capsys):
    class Failing(Repeating):
        def record(self, work):
            raise RuntimeError("CUDA error: operation not permitted when stream is capturing")

    plain = fitted()[1]
    monkeypatch.setattr(loop, "recorder_for", lambda *_: Failing())
    assert fitted()[1] == plain
    assert capsys.readouterr().err.count("without a CUDA graph") == 1


@pytest.mark.skipif(torch.cuda.is_available(), reason="it needs a GPU that does not work")
def test_a_gpu_that_is_listed_and_runs_nothing_is_passed_over(monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert devices.pick_device.__wrapped__().type == "cpu"
    assert "Using the CPU" in capsys.readouterr().err


def test_a_schedule_on_the_clock_leaves_out_the_pauses(monkeypatch):
    clock = iter([100, 100, 130, 190, 205])
    monkeypatch.setattr("wavelens.training.loop.time.monotonic", lambda: next(clock))
    schedule = Schedule(steps=1, minutes=1)
    assert schedule.progress(0) == 0
    with schedule.paused():
        pass
    assert schedule.progress(500) == 0.75
    monkeypatch.undo()
