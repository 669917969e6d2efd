"""Shape families that are never trained on. Sizes are in millimetres, as in `families`."""

import numpy as np

from gem_sim.families import Draw, Family
from gem_sim.solids import Shape, at, box, cylinder, ellipsoid, lathe, lying, stack, tube, wall


def star(u: Draw) -> Shape:
    length, width, height, arms = u(35, 70), u(12, 22), u(14, 35), int(u(3, 6))
    arm = at(box(length, width, height), length / 2)
    return [at(arm, yaw=2 * np.pi * index / arms) for index in range(arms)]


def zigzag(u: Draw) -> Shape:
    run, rise, diameter = u(30, 50), u(15, 40), u(14, 28)
    return tube(np.array([(run * index, rise * (index % 2)) for index in range(4)]), np.full(4, diameter))


def horseshoe(u: Draw) -> Shape:
    angles = np.linspace(-2.2, 2.2, 7)
    return tube(u(32, 55) * np.column_stack([np.cos(angles), np.sin(angles)]), np.full(7, u(13, 24)))


def hourglass(u: Draw) -> Shape:
    radius, height = u(20, 33), u(50, 130)
    return stack([(radius, 0), (radius * u(0.35, 0.6), height / 2), (radius, height)])


def snowman(u: Draw) -> Shape:
    big = u(45, 66)
    small = big * u(0.55, 0.8)
    return [ellipsoid(big, big, big, 0.7), at(ellipsoid(small, small, small), z=big * 0.85)]


def teapot(u: Draw) -> Shape:
    body, height = u(48, 66), u(40, 65)
    spout, grip = (
        at(box(34, 11, 11), body / 2 + 10, 0, height * 0.55),
        at(box(24, 9, 28), -body / 2 - 8, 0, 10),
    )
    return [ellipsoid(body, body, height, 0.6), spout, grip, at(cylinder(14, 12), z=height - 2)]


def car(u: Draw) -> Shape:
    length, width, wheel = u(70, 140), u(28, 48), u(18, 30)
    (tyre,) = lying([at(cylinder(wheel, width + 16, 10), z=-width / 2 - 8)])
    axles = [at(tyre, side * length * 0.3, 0, wheel / 2, np.pi / 2) for side in (-1, 1)]
    return [
        at(box(length, width, 18), z=wheel / 3),
        at(box(length / 2, width - 4, 18), -8, 0, wheel / 3 + 18),
        *axles,
    ]


def stool(u: Draw) -> Shape:
    side, height = u(40, 66), u(25, 60)
    legs = [at(box(9, 9, height), x * (side - 9) / 2, y * (side - 9) / 2) for x in (-1, 1) for y in (-1, 1)]
    return [*legs, at(box(side, side, u(10, 18)), z=height)]


def racket(u: Draw) -> Shape:
    diameter, length, height = u(45, 85), u(60, 105), u(12, 20)
    return [
        *wall(diameter, diameter, height, 8),
        at(box(length, u(13, 20), height), (diameter + length) / 2 - 5),
    ]


def goblet(u: Draw) -> Shape:
    top, stem = u(45, 66), u(20, 50)
    foot = lathe([(top * 0.45, 0), (7, 10)])
    bowl = [at(solid, z=stem) for solid in (cylinder(top * 0.6, 5), *wall(top * 0.6, top, u(35, 65), 3))]
    return [foot, cylinder(12, stem), *bowl]


def key(u: Draw) -> Shape:
    length, bow, height = u(50, 110), u(30, 55), u(12, 18)
    teeth = [at(box(9, u(22, 34), height), length * share, 8) for share in (0.25, 0.45)]
    return [box(length, 13, height), at(cylinder(bow, height, 7), -length / 2), *teeth]


def duck(u: Draw) -> Shape:
    length, width, height, head = u(60, 95), u(40, 62), u(32, 50), u(26, 38)
    beak = at(box(20, 14, 7), length * 0.3 + head / 2, 0, height * 0.8 + head * 0.35)
    return [
        ellipsoid(length, width, height, 0.75),
        at(ellipsoid(head, head, head), length * 0.3, 0, height * 0.8),
        beak,
    ]


def channel(u: Draw) -> Shape:
    length, width, height = u(70, 160), u(35, 66), u(22, 50)
    return [
        box(length, width, 6),
        *(at(box(length, 5, height), 0, side * (width - 5) / 2) for side in (-1, 1)),
    ]


def stapler(u: Draw) -> Shape:
    length, width, height = u(90, 150), u(24, 38), u(35, 58)
    arm = box(length * 0.9, width * 0.8, 14)
    arm[:, 2] += height * (0.55 + 0.35 * arm[:, 0] / length)
    return [box(length, width, 10), at(box(24, width, height * 0.6), 12 - length / 2), arm]


HELD_OUT: dict[str, Family] = {
    make.__name__: make
    for make in (
        star,
        zigzag,
        horseshoe,
        hourglass,
        snowman,
        teapot,
        car,
        stool,
        racket,
        goblet,
        key,
        duck,
        channel,
        stapler,
    )
}
