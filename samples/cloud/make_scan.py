"""Writes scan.laz: a simulated airborne scan of a hamlet. Needs numpy, laspy and lazrs."""

from pathlib import Path

import laspy
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

SIDE = 120.0
LINES, PULSES = 300, 300
ALTITUDE = 400.0
ORIGIN = (500_000.0, 4_100_000.0, 0.0)
GROUND, TREE, BUILDING, WATER, ROAD = 2, 5, 6, 9, 11
COLOURS = {
    GROUND: (128, 150, 84),
    TREE: (58, 104, 52),
    BUILDING: (176, 88, 66),
    WATER: (74, 116, 156),
    ROAD: (150, 146, 140),
}
# Centre, half length, half width and heading of each house.
HOUSES = [
    (28, 36, 8, 5, 0.5),
    (50, 48, 7, 4.5, 0.4),
    (46, 24, 6, 4, 0.4),
    (74, 30, 10, 6, -0.1),
    (76, 55, 6, 4.5, 0.0),
    (100, 46, 7, 4.5, -0.4),
]


def terrain(x: Floats, y: Floats) -> Floats:
    hill = 14 * np.exp(-((x - 92) ** 2 + (y - 100) ** 2) / 1400)
    hollow = 4 * np.exp(-((x - 26) ** 2 + (y - 88) ** 2) / 420)
    height: Floats = 210 + hill - hollow + 0.6 * np.sin(x / 13) * np.cos(y / 17)
    return height


def surface(x: Floats, y: Floats) -> tuple[Floats, NDArray[np.int64]]:
    """The height and class of the ground, pond, road or roof."""
    z, label = terrain(x, y), np.full(x.shape, GROUND)
    label[np.abs(y - 30 - 13 * np.sin((x - 25) / 30)) < 2.4] = ROAD
    label[z < 208.2] = WATER
    z = np.maximum(z, 208.2)
    for cx, cy, length, width, heading in HOUSES:
        along = (x - cx) * np.cos(heading) + (y - cy) * np.sin(heading)
        across = (y - cy) * np.cos(heading) - (x - cx) * np.sin(heading)
        roof = (np.abs(along) < length) & (np.abs(across) < width)
        z[roof] = 215 + 0.7 * (width - np.abs(across[roof]))
        label[roof] = BUILDING
    return z, label


def canopy(x: Floats, y: Floats, rng: np.random.Generator) -> Floats:
    """The height of the tree crowns, or 0 under open sky."""
    top = np.zeros_like(x)
    wood = rng.uniform((52, 68), (SIDE, SIDE), (55, 2))
    hedge = rng.uniform((4, 4), (SIDE, 12), (12, 2))
    for cx, cy in np.vstack([wood, hedge]):
        radius = rng.uniform(2.5, 4.8)
        dome = radius**2 - (x - cx) ** 2 - (y - cy) ** 2
        crown = terrain(cx, cy) + 1.6 * radius + 1.3 * np.sqrt(np.abs(dome))
        top = np.where(dome > 0, np.maximum(top, crown), top)
    return top


def main() -> None:
    rng = np.random.default_rng(2027)
    pulse = np.arange(LINES * PULSES)
    sweep = np.abs(pulse / PULSES % 2 - 1)
    x, y = SIDE * sweep, SIDE * pulse / pulse.size
    slope = (x - SIDE / 2) / ALTITUDE
    floor, floor_label = surface(x, y)
    top = canopy(x, y, rng)
    in_tree = top > floor
    echoes = 1 + (in_tree & (rng.random(pulse.size) < 0.45))

    of = np.repeat(pulse, echoes)
    number = 1 + np.r_[False, of[1:] == of[:-1]]
    is_leaf = in_tree[of] & (number == 1)
    leaves = top[of] - rng.exponential(0.35, of.size)
    z = np.where(is_leaf, leaves, floor[of]) + rng.normal(0, 0.015, of.size)
    label = np.where(is_leaf, TREE, floor_label[of])
    light = 1 + 0.06 * np.sin(x[of] / 3) * np.sin(y[of] / 4) + rng.normal(0, 0.015, of.size)
    colour = (np.array([COLOURS[kind] for kind in label]) * light[:, None]).astype(np.uint16)

    header = laspy.LasHeader(version="1.4", point_format=7)
    header.scales, header.offsets = np.full(3, 0.01), np.array(ORIGIN)
    header.generating_software = "Tercet sample"
    scan = laspy.LasData(header)
    scan.x = ORIGIN[0] + x[of] - slope[of] * (z - 210)
    scan.y = ORIGIN[1] + y[of]
    scan.z = z
    scan.gps_time = 400_000 + of / 50_000
    scan.return_number, scan.number_of_returns = number, echoes[of]
    scan.scan_angle = np.round(np.degrees(np.arctan(slope[of])) / 0.006)
    scan.classification = label
    scan.intensity = (colour[:, 1] / echoes[of] + rng.normal(0, 3, of.size)).astype(np.uint16)
    scan.red, scan.green, scan.blue = colour.T * 256
    scan.write(Path(__file__).with_name("scan.laz"))


if __name__ == "__main__":
    main()
