import shutil

import numpy as np
import pytest
from playwright.sync_api import sync_playwright
from sar_files import arcs, speckle, write_tiff
from sites import Site, new_site

from wavelens.common.locks import locked
from wavelens.flows.server import prefect_server


@pytest.fixture(scope="session")
def common_folder(tmp_path_factory, worker_id):
    """The same for all of pytest's workers."""
    base = tmp_path_factory.getbasetemp()
    return base if worker_id == "master" else base.parent


@pytest.fixture(scope="session")
def server(common_folder):
    """One real Prefect server for all the sites, which would each wait for their own."""
    with prefect_server(common_folder / "prefect"):
        yield


@pytest.fixture(scope="session")
def trained(common_folder, server):
    """A simulated site with a champion, and two bad files. Tests that change it take `site`."""
    with locked(common_folder / "trained.lock"):
        if not (common_folder / "repro.log").exists():
            site = new_site(common_folder)
            site.wavelens("simulate", "radar", "--recordings", 130, "--every-hours", 7)
            (site / "data/raw/radar/broken.nc").write_bytes(b"\x89HDF\r\n")
            (site / "data/raw/buoy/error.csv").write_text("<html>404</html>")
            (common_folder / "repro.log").write_text(site.repro())
    return Site(common_folder / "my site")


@pytest.fixture
def site(trained, tmp_path):
    return trained.copy(tmp_path)


@pytest.fixture
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    quietly = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quietly)


@pytest.fixture(scope="session")
def raw_sar(tmp_path_factory):
    """Plain images of obvious crests; every fourth is empty."""
    folder = tmp_path_factory.mktemp("sar")
    for number in range(24):
        waves = arcs((128, 128), 37 * number, [-20 - number, 4, 20 + number]) & bool(number % 4)
        pixels = speckle(waves.shape, seed=number) * (1 + 0.6 * waves)
        write_tiff(folder / "images" / f"scene_{number}.tif", pixels.astype(np.uint16))
        write_tiff(folder / "masks" / f"scene_{number}.tif", waves.astype(np.uint8))
    return folder
