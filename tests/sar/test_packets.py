import numpy as np
import pytest
from sar_files import arcs

from wavelens.sar.crests import trace_crests
from wavelens.sar.packets import find_packets, tidal_speeds_m_s


def packets_of(mask):
    lines = trace_crests(mask)
    return lines, find_packets(lines, mask.astype(np.float32), 75)


@pytest.mark.parametrize("heading_deg", [0, 70, 135, 200, 290])
def test_spacing_and_direction_are_recovered(heading_deg):
    lines, (packet,) = packets_of(arcs((300, 300), heading_deg, [0, 24, 44, 60]))
    right, down = packet.heading
    assert abs((np.degrees(np.arctan2(right, -down)) - heading_deg + 180) % 360 - 180) < 3
    assert packet.spacing == pytest.approx(20, rel=0.05)
    assert len(packet.crests) == 4
    assert np.linalg.norm(lines[packet.crests[0]] - 150, axis=1).min() < 2


def test_straight_even_crests_have_no_direction():
    _, (packet,) = packets_of(arcs((300, 300), 40, [0, 20, 40, 60], radius=1e6))
    assert packet.heading is None
    assert packet.spacing == pytest.approx(20, rel=0.05)


def test_cues_that_disagree_give_no_direction():
    _, (packet,) = packets_of(arcs((300, 300), 40, [0, 12, 32, 62]))
    assert packet.heading is None


def test_crossing_packets_stay_apart():
    mask = arcs((300, 300), 0, [0, 24, 44], 900) | arcs((300, 300), 80, [0, 24, 44], 900)
    assert [len(packet.crests) for packet in packets_of(mask)[1]] == [3, 3]


@pytest.mark.parametrize(
    ("second_heading_deg", "speed_m_s"), [(90, pytest.approx(1.006, rel=0.01)), (270, None)]
)
def test_speed_needs_successive_packets(second_heading_deg, speed_m_s):
    mask = arcs((200, 900), 90, [0, 24, 44], centre=(100, 750))
    mask |= arcs((200, 900), second_heading_deg, [0, 24, 44], centre=(100, 150))  # 45 km behind
    assert tidal_speeds_m_s(packets_of(mask)[1], 75) == [speed_m_s] * 2
