import numpy as np
import pytest
import torch
from skimage.filters import sato

from wavelens.errors import WavelensError
from wavelens.internal_waves.network import build_network, for_inference
from wavelens.internal_waves.settings import DECODERS
from wavelens.models import own
from wavelens.models.image_rivals import SwhFormerOnImage
from wavelens.models.ridge import SCALES_PX, RidgeFilter
from wavelens.settings import Params
from wavelens.wave_height.estimators.on_images import NETWORKS, hub_weights
from wavelens.wave_height.estimators.plain_spt import point_network

TABLE_I = {"swhformer1": 86.4, "swhformer2": 47.9, "3d-vgg": 0.43, "npt": 0.7, "spct": 0.64}


def settings_of(task, **section):
    return Params().replaced(task, section).of(task)


@pytest.mark.parametrize(("model", "millions"), TABLE_I.items())
def test_spts_rivals_have_the_sizes_of_its_table(model, millions):
    settings = settings_of("wave_height", preset="paper", model=model)
    with torch.device("meta"):
        network = NETWORKS[model](1) if settings.takes_images else point_network(settings, 5)
        inputs = torch.ones((2, 64, 128, 128) if settings.takes_images else (2, 512, 5))
        assert network(inputs).shape == (2, 1)
    assert sum(w.numel() for w in network.parameters()) == pytest.approx(millions * 1e6, rel=0.05)


def test_the_ridge_filter_is_satos():
    y, x = np.indices((96, 96))
    image = np.exp(-(((y - 0.5 * x - 20) / 3) ** 2)).astype(np.float32)
    ours = RidgeFilter().ridges(torch.from_numpy(image)[None, None])[0].amax(dim=0).numpy()
    theirs = sato(image, SCALES_PX, black_ridges=False)
    np.testing.assert_allclose(ours[20:-20, 20:-20], theirs[20:-20, 20:-20], atol=0.01)


def gives_a_logit_for_each_pixel(**section):
    settings = vars(settings_of("internal_waves", **section))
    network, tiles = build_network(settings).eval(), torch.randn(2, 1, 96, 128)
    restored = for_inference(build_network(settings, network.state_dict()))
    torch.testing.assert_close(
        restored(tiles).sigmoid(), network(tiles).sigmoid(), atol=0.03, rtol=0
    )
    return restored(tiles).shape == tiles.shape


def test_mtu2net_segments():
    assert gives_a_logit_for_each_pixel(model="mtu2net", shrink=8)


@pytest.mark.rivals
@pytest.mark.parametrize("model", DECODERS)
def test_each_decoder_segments(model):
    assert gives_a_logit_for_each_pixel(model=model, pretrained_backbone=False)


@pytest.mark.rivals
def test_a_backbone_comes_pretrained_from_the_hub():
    settings = vars(settings_of("internal_waves", model="unet"))
    norms = [m for m in build_network(settings).encoder.modules() if hasattr(m, "running_var")]
    assert all(norm.running_var.std() > 0 for norm in norms)


@pytest.mark.rivals
def test_a_pretrained_vit_sees_that_two_crops_show_the_same_thing():
    from skimage import data

    (network := SwhFormerOnImage(1).eval()).start_from(hub_weights("google/vit-base-patch16-224"))
    network.head = torch.nn.Identity()
    pictures = data.camera()[:384, :384], data.camera()[60:444, 100:484], data.moon()[:384, :384]
    with torch.no_grad():
        first, *others = network(torch.tensor(np.array(pictures))[:, None] / 127.5 - 1)
    same, different = (torch.cosine_similarity(first, each, dim=0) for each in others)
    assert same > 0.6 > 0.3 > different


def test_only_the_users_settings_say_what_a_name_imports(tmp_path, monkeypatch):
    monkeypatch.setenv(own.VARIABLE, "")
    (tmp_path / "mine.py").write_text("from torch.nn import Identity as Mine")
    for name in ("mine", f"{tmp_path}/mine.py:Mine", "torch.nn:Identity"):
        with pytest.raises(WavelensError, match="under own_models"):
            build_network({"model": name})
    (tmp_path / "params.yaml").write_text("own_models: {Mine: 'mine.py:Mine', b: 'torch.nn:Tanh'}")
    Params.load(tmp_path / "params.yaml")
    built = [type(build_network({"model": name})) for name in ("mine", "b")]
    assert built == [torch.nn.Identity, torch.nn.Tanh]
