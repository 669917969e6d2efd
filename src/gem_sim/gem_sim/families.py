"""The procedural shape families. Each draws its sizes, in millimetres, from `u(low, high)`."""

from collections.abc import Callable

import numpy as np

from gem_sim.solids import Shape, at, box, cylinder, ellipsoid, lathe, lying, stack, tube, wall

Draw = Callable[[float, float], float]
Family = Callable[[Draw], Shape]
FAMILIES: dict[str, Family] = {}


def family(make: Family) -> Family:
    """Register a family under its function's name."""
    FAMILIES[make.__name__] = make
    return make


@family
def cube(u: Draw) -> Shape:
    side = u(20, 66)
    return [box(side, side, side)]


@family
def brick(u: Draw) -> Shape:
    return [box(u(45, 140), u(22, 68), u(18, 70))]


@family
def carton(u: Draw) -> Shape:
    return [box(u(50, 130), u(30, 66), u(80, 190))]


@family
def tile(u: Draw) -> Shape:
    return [box(u(30, 130), u(25, 66), u(11, 18))]


@family
def bar(u: Draw) -> Shape:
    return [box(u(110, 200), u(12, 35), u(12, 35))]


@family
def pillar(u: Draw) -> Shape:
    return [box(u(25, 45), u(25, 45), u(70, 150))]


@family
def wedge(u: Draw) -> Shape:
    solid = box(u(50, 110), u(25, 60), u(25, 55))
    solid[(solid[:, 0] > 0) & (solid[:, 2] > 0), 2] = u(4, 12)
    return [solid]


@family
def prism(u: Draw) -> Shape:
    return [cylinder(u(28, 68), u(15, 90), int(u(5, 9)))]


@family
def can(u: Draw) -> Shape:
    return [cylinder(u(35, 69), u(50, 160))]


@family
def lying_can(u: Draw) -> Shape:
    return lying([cylinder(u(30, 66), u(60, 160))])


@family
def puck(u: Draw) -> Shape:
    return [cylinder(u(24, 69), u(11, 35))]


@family
def tin(u: Draw) -> Shape:
    outline = ellipsoid(u(60, 115), u(35, 66), 1, u(0.3, 0.8))[48:64] * (1, 1, 0)
    return [np.vstack([outline, at(outline, z=u(18, 95))])]


@family
def bottle(u: Draw) -> Shape:
    radius, body, shoulder, neck = u(18, 34), u(50, 120), u(10, 40), u(9, 17)
    return stack([(radius, 0), (radius, body), (neck, body + shoulder), (neck, body + shoulder + u(12, 38))])


@family
def lying_bottle(u: Draw) -> Shape:
    return lying(bottle(u))


@family
def flask(u: Draw) -> Shape:
    length, width, height = u(55, 100), u(32, 62), u(70, 150)
    body = lathe([(0.47, 0), (0.5, 0.2), (0.5, u(0.6, 0.85)), (0.2, 1)]) * (length, width, height)
    return [body, at(lathe([(u(11, 17), 0), (u(7, 14), u(15, 42))]), z=height)]


@family
def jar(u: Draw) -> Shape:
    diameter, height = u(40, 68), u(35, 100)
    return [cylinder(diameter, height), at(cylinder(diameter * u(0.7, 1.02), u(8, 20)), z=height)]


@family
def cup(u: Draw) -> Shape:
    top = u(45, 69)
    bottom = top * u(0.65, 1)
    return [cylinder(bottom, 4), *wall(bottom, top, u(40, 105), u(2.5, 4))]


@family
def mug(u: Draw) -> Shape:
    diameter, height, out = u(50, 68), u(55, 95), u(18, 30)
    arms = [at(box(out, 11, 7), diameter / 2 + out / 2 - 2, 0, height * share) for share in (0.2, 0.75)]
    grip = at(box(7, 11, height * 0.55 + 7), diameter / 2 + out - 3, 0, height * 0.2)
    return [cylinder(diameter, 5), *wall(diameter, diameter, height, 4), *arms, grip]


@family
def bowl(u: Draw) -> Shape:
    top = u(90, 150)
    bottom = top * u(0.65, 0.9)
    return [cylinder(bottom, 5), *wall(bottom, top, u(38, 65), u(4, 6), 16)]


@family
def ring(u: Draw) -> Shape:
    diameter = u(40, 68)
    return wall(diameter, diameter, u(14, 45), u(5, 12))


@family
def tapered(u: Draw) -> Shape:
    radius = u(18, 34)
    return [lathe([(radius, 0), (radius * u(0.55, 0.85), u(40, 110))])]


@family
def ball(u: Draw) -> Shape:
    diameter = u(24, 68)
    return [ellipsoid(diameter, diameter, diameter * u(0.85, 1))]


@family
def lemon(u: Draw) -> Shape:
    width = u(26, 62)
    return [ellipsoid(width * u(1.15, 1.8), width, width * u(0.85, 1))]


@family
def pear(u: Draw) -> Shape:
    big = u(36, 64)
    small = big * u(0.45, 0.7)
    return lying([ellipsoid(big, big, big), at(ellipsoid(small, small, big), z=big * u(0.4, 0.6))])


@family
def banana(u: Draw) -> Shape:
    bend, length = u(0.3, 0.9), u(100, 165)
    angles = np.linspace(-bend, bend, 6)
    path = length / (2 * bend) * np.column_stack([np.sin(angles), np.cos(angles)])
    return tube(path, u(24, 40) * np.array([0.5, 0.9, 1, 1, 0.9, 0.5]))


@family
def carrot(u: Draw) -> Shape:
    return lying([lathe([(u(11, 22), 0), (u(4, 8), u(80, 180))], 12)])


@family
def soap(u: Draw) -> Shape:
    return [ellipsoid(u(50, 125), u(32, 66), u(18, 45), u(0.35, 0.8))]


@family
def stone(u: Draw) -> Shape:
    solid = ellipsoid(u(35, 90), u(30, 62), u(24, 55))
    return [solid[np.array([u(0, 1) < 0.3 for _ in solid])]]


@family
def pen(u: Draw) -> Shape:
    diameter, length = u(11, 22), u(70, 150)
    return lying([cylinder(diameter, length, 12), at(cylinder(diameter + 2, u(20, 40), 12), z=length - 5)])


@family
def screwdriver(u: Draw) -> Shape:
    handle = u(60, 105)
    return lying([cylinder(u(18, 36), handle, 8), at(cylinder(u(5, 8), u(40, 95), 8), z=handle)])


@family
def hammer(u: Draw) -> Shape:
    length, head = u(100, 170), u(18, 30)
    return [box(length, u(14, 24), u(12, head)), at(box(head, u(50, 95), head), length / 2)]


@family
def spanner(u: Draw) -> Shape:
    length, thickness = u(70, 150), u(11, 16)
    ends = [at(cylinder(u(26, 44), thickness, 10), side * length / 2) for side in (-1, 1)]
    return [box(length, u(13, 20), thickness), *ends]


@family
def brush(u: Draw) -> Shape:
    length, head = u(70, 125), u(35, 70)
    return [box(length, u(14, 24), u(11, 18)), at(box(head, u(30, 62), u(14, 36)), (length + head) / 2 - 2)]


@family
def ladle(u: Draw) -> Shape:
    length, head = u(80, 135), u(35, 62)
    return [
        box(length, u(11, 17), 11),
        at(ellipsoid(head, head * u(0.65, 1), u(15, 30)), length / 2 + head / 3),
    ]


@family
def dumbbell(u: Draw) -> Shape:
    diameter, length, end = u(32, 62), u(55, 120), u(12, 32)
    ends = [at(cylinder(diameter, end, 8), z=z) for z in (-end, length)]
    return lying([cylinder(diameter * u(0.4, 0.65), length, 12), *ends])


@family
def mushroom(u: Draw) -> Shape:
    cap, height = u(38, 66), u(20, 55)
    return [cylinder(cap * u(0.55, 0.75), height), at(ellipsoid(cap, cap, u(18, 32)), z=height - 8)]


@family
def bracket(u: Draw) -> Shape:
    long, short, width, height = u(55, 140), u(40, 95), u(14, 32), u(14, 45)
    return [box(long, width, height), at(box(width, short, height), (long - width) / 2, (short - width) / 2)]


@family
def cross(u: Draw) -> Shape:
    length = u(80, 170)
    wings = at(box(u(14, 35), u(60, 140), u(11, 25)), length * u(-0.3, 0.3))
    return [box(length, u(16, 38), u(16, 45)), wings]


@family
def arch(u: Draw) -> Shape:
    span, depth, leg, height = u(55, 125), u(22, 55), u(12, 24), u(15, 50)
    legs = [at(box(leg, depth, height), side * (span - leg) / 2) for side in (-1, 1)]
    return [*legs, at(box(span, depth, u(12, 28)), z=height)]


@family
def steps(u: Draw) -> Shape:
    length, width, height, share = u(45, 120), u(25, 62), u(14, 40), u(0.3, 0.7)
    upper = box(length * share, width * u(0.6, 1), u(12, 40))
    return [box(length, width, height), at(upper, length * (1 - share) / 2 * u(-1, 1), 0, height)]


@family
def cluster(u: Draw) -> Shape:
    """A body with two lumps of any kind stuck on anywhere."""
    length, width, height = u(55, 120), u(24, 52), u(20, 50)
    parts = [ellipsoid(length, width, height, u(0.2, 1))]
    for side in (-1, 1):
        lump = ellipsoid(u(16, 45), u(14, 40), u(14, 40), u(0.2, 1))
        parts.append(
            at(lump, side * length * u(0.2, 0.45), width * u(-0.3, 0.3), height * u(0, 0.5), u(0, 3))
        )
    return parts


@family
def branches(u: Draw) -> Shape:
    """Flat limbs that each start somewhere along an earlier one."""
    height, ends, limbs = u(12, 35), [np.zeros(2)], []
    for _ in range(int(u(2, 6))):
        start, length, yaw = ends[int(u(0, len(ends)) * u(0, 1))], u(30, 80), u(0, 2 * np.pi)
        ends.append(start + length * np.array([np.cos(yaw), np.sin(yaw)]))
        x, y = (start + ends[-1]) / 2
        limbs.append(at(box(length + 8, u(11, 28), max(height * u(0.7, 1), 12)), x, y, 0, yaw))
    return limbs


@family
def coil(u: Draw) -> Shape:
    """A rod that bends anyhow."""
    count, curl, wobble = int(u(3, 8)), u(0, 0.95), u(0, 0.9)
    headings = np.cumsum([curl + wobble * u(-1, 1) for _ in range(count)])
    path = np.cumsum(u(22, 42) * np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
    return tube(np.vstack([(0, 0), path]), np.full(count + 1, u(14, 28)))


@family
def frame(u: Draw) -> Shape:
    """A loop of any outline, with or without a tab."""
    diameter, height, thickness = u(55, 135), u(13, 35), u(7, 18)
    loop = wall(diameter, diameter, height, thickness, int(u(4, 11)))
    length = u(25, 80)
    tabs = [at(box(length, u(12, 30), height), (diameter + length) / 2 - thickness / 2)] * (u(0, 1) < 0.5)
    squash = (1, u(0.65, 1), 1)
    return [solid * squash for solid in loop + tabs]
