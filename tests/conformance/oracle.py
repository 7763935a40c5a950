#!/usr/bin/env python3
"""The traversal contract (docs/contract.md) in exact rational arithmetic.

    oracle.py cases SEED COUNT    print cases with their expected cells
    oracle.py check SEED COUNT    hold the crossing-order definition against brute-force geometry
    oracle.py solve < LINES       print the expected cells of your own cases (the first 19 fields of a line)

cases.txt is `oracle.py cases 1 4000`. reported.txt holds inputs of the kinds on which other libraries have failed.
A case is one line, with `a` and `b` the origin and direction, or the two end points:

    family ray|segment f32|f64 ties ends  a.xyz  b.xyz  tMin tMax  min.xyz  max.xyz  n  (x y z axis) * n

`axis` is that of the normal, or `-` for zero. Supercover cells are compared as a set, without axes.
"""

import itertools
import math
import random
import struct
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeVar

Cell = tuple[int, ...]
Point = tuple[float, ...]
Visit = tuple[Cell, str]  # a cell and the axis it was entered along, "-" for none
Number = TypeVar("Number", int, float)
AXES = range(3)
TIES = ("faceConnected", "diagonal", "supercover")
ENDS = ("open", "closed")


@dataclass(frozen=True)
class Case:
    kind: str  # "ray": a + t*b over [t_min, t_max]; "segment": from a to b
    a: Point
    b: Point
    low: Cell  # bounds, half-open
    high: Cell
    t_min: float = 0.0
    t_max: float = 1.0
    scalar: str = "f64"
    ties: str = "faceConnected"
    ends: str = "open"

    def line(self) -> tuple[list[Fraction], list[Fraction], Fraction, Fraction]:
        origin = [Fraction(v) for v in self.a]
        direction = [Fraction(v) for v in self.b]
        if self.kind == "segment":
            direction = [d - o for d, o in zip(direction, origin, strict=True)]
        beyond_any_box = Fraction(2) ** 2200
        t_min = -beyond_any_box if math.isinf(self.t_min) else Fraction(self.t_min)
        t_max = beyond_any_box if math.isinf(self.t_max) else Fraction(self.t_max)
        return origin, direction, t_min, t_max

    def has_points(self) -> bool:
        in_order = self.t_min <= self.t_max and self.t_min < math.inf and self.t_max > -math.inf
        return in_order and all(map(math.isfinite, self.a + self.b))

    def holds(self, cell: Cell) -> bool:
        return all(self.low[i] <= cell[i] < self.high[i] for i in AXES)


def walk(case: Case) -> list[Visit]:
    """The cells of the case, front to back."""
    if not case.has_points():
        return []
    origin, direction, t_min, t_max = case.line()
    is_point = t_min == t_max or not any(direction)
    closed = case.ends == "closed" or is_point
    if case.ties == "supercover":
        return [(cell, "-") for cell in touched(case, closed)]

    # Crossings sort by time, then +x +y +z -z -y -x. Rank 2.5 is the moment at the point itself.
    crossings = sorted(
        ((plane - origin[i]) / direction[i], i if direction[i] > 0 else 5 - i, i)
        for i in AXES
        if direction[i]
        for plane in range(case.low[i], case.high[i] + 1)
    )
    first, last = ((t_min, 2.5), (t_max, 2.5)) if closed else ((t_min, 6), (t_max, -1))
    cell = [
        case.low[i] - 1 if direction[i] > 0 else case.high[i] if direction[i] < 0 else math.floor(origin[i])
        for i in AXES
    ]
    visits: list[Visit] = [(tuple(cell), "-")]
    previous_t = None
    for t, rank, axis in crossings:
        if (t, rank) > last:
            break
        cell[axis] += 1 if direction[axis] > 0 else -1
        if (t, rank) < first:
            visits = [(tuple(cell), "xyz"[axis] if t == t_min else "-")]
            continue
        if case.ties == "diagonal" and t == previous_t:
            visits.pop()
        visits.append((tuple(cell), "xyz"[axis]))
        previous_t = t
    return [(cell, "-" if is_point else axis) for cell, axis in visits if case.holds(cell)]


def span(
    cell: Cell, origin: list[Fraction], direction: list[Fraction], t_min: Fraction, t_max: Fraction
) -> tuple[Fraction, Fraction] | None:
    """The times at which the line is in the cell's closed cube, or None."""
    for i in AXES:
        if direction[i]:
            near, far = sorted((cell[i] + side - origin[i]) / direction[i] for side in (0, 1))
            t_min, t_max = max(t_min, near), min(t_max, far)
        elif not cell[i] <= origin[i] <= cell[i] + 1:
            return None
    return (t_min, t_max) if t_min <= t_max else None


def touched(case: Case, closed: bool) -> list[Cell]:
    """Every cell whose closed cube the line touches, by entry time."""
    origin, direction, t_min, t_max = case.line()
    wider = replace(
        case,
        ties="faceConnected",
        ends="closed",
        low=tuple(v - 1 for v in case.low),
        high=tuple(v + 1 for v in case.high),
    )
    near = {
        tuple(c + o for c, o in zip(cell, offset, strict=True))
        for cell, _ in walk(wider)
        for offset in itertools.product((-1, 0), repeat=3)
    }
    spans = {cell: span(cell, origin, direction, t_min, t_max) for cell in near if case.holds(cell)}
    inside = [(s[0], cell) for cell, s in spans.items() if s and (closed or (s[1] > t_min and s[0] < t_max))]
    return [cell for _, cell in sorted(inside)]


def brute_force(case: Case) -> list[Cell]:
    """Tests every cell of the bounds against a line that is really shifted by (e, e^2, e^3)."""
    origin, direction, t_min, t_max = case.line()
    is_point = t_min == t_max or not any(direction)
    trim = Fraction(0) if case.ends == "closed" or is_point else Fraction(1, 2**150)
    shift = Fraction(0) if case.ties == "supercover" else Fraction(1, 2**400)
    shifted = [origin[i] + shift ** (i + 1) for i in AXES]
    cells = itertools.product(*(range(case.low[i], case.high[i]) for i in AXES))
    spans = {cell: span(cell, shifted, direction, t_min + trim, t_max - trim) for cell in cells}
    found = sorted((s, cell) for cell, s in spans.items() if s)
    if case.ties == "diagonal":
        found = [(s, c) for s, c in found if s[1] - s[0] > Fraction(1, 2**200) or s[0] == t_min or s[1] == t_max]
    return [cell for _, cell in found]


def to_f32(value: float) -> float:
    return struct.unpack("f", struct.pack("f", value))[0]


def nudge(value: float, ulps: int, scalar: str) -> float:
    real, whole = ("f", "i") if scalar == "f32" else ("d", "q")
    if value == 0:
        return ulps * (2.0**-149 if scalar == "f32" else 5e-324)
    return struct.unpack(real, struct.pack(whole, struct.unpack(whole, struct.pack(real, value))[0] + ulps))[0]


def families(rng: random.Random, scalar: str) -> dict[str, Callable[[], Case]]:
    """One generator for each way a walk goes wrong."""

    def vec(component: Callable[[], float]) -> Point:
        return tuple(float(component()) for _ in AXES)

    def lattice() -> Point:
        return vec(lambda: rng.randint(-4, 4) + rng.choice((0, 0, 0.5, 0.5, 0.25)))

    def anywhere() -> Point:
        return vec(lambda: rng.uniform(-6, 6))

    def whole() -> Point:
        return vec(lambda: rng.choice((-3, -2, -1, -1, -0.0, 0, 1, 1, 2, 3)))

    def ray(a: Point, b: Point, t_min: float = 0.0, t_max: float = math.inf) -> Case:
        return Case("ray", a, b, (-4, -4, -4), (4, 4, 4), t_min, t_max)

    def segment(a: Point, b: Point) -> Case:
        return Case("segment", a, b, (-4, -4, -4), (4, 4, 4))

    def near(point: Point) -> Point:
        return tuple(nudge(v, rng.choice((-1, 0, 1)), scalar) for v in point)

    def axis() -> Case:
        along = rng.randrange(3)
        return ray(lattice(), tuple(rng.choice((-1.0, 1.0) if i == along else (0.0, -0.0)) for i in AXES))

    def normalized() -> Case:
        d = whole()
        return ray(lattice(), tuple(v / (math.hypot(*d) or 1) for v in d))

    def aimed(distance: float) -> Case:
        a = vec(lambda: rng.uniform(-distance, distance))
        corner = vec(lambda: rng.randint(-3, 3))
        return ray(a, tuple(c - v for c, v in zip(corner, a, strict=True)))

    def shallow() -> Case:
        tiny = (1e-7, 1e-20, 1e-38, 1e-44) if scalar == "f32" else (1e-16, 1e-40, 1e-300, 1e-320)
        return ray(near(lattice()), vec(lambda: rng.choice((-1, 1)) * rng.choice((1, 0.7, *tiny))))

    def scaled() -> Case:
        scale = rng.choice((1e-40, 1e-30, 1e30) if scalar == "f32" else (1e-310, 1e-200, 1e300))
        return ray(lattice(), tuple(v * scale for v in whole()))

    def offset() -> Case:
        limit = rng.choice((2**20, 2**23, 2**26, 2**30 - 8))
        shift = [rng.choice((-1, 1)) * rng.randint(limit // 2, limit) for _ in AXES]
        base = rng.choice((segment(lattice(), lattice()), ray(anywhere(), anywhere()), ray(lattice(), whole())))

        def moved(point: tuple[Number, ...]) -> tuple[Number, ...]:
            return tuple(v + s for v, s in zip(point, shift, strict=True))

        b = moved(base.b) if base.kind == "segment" else base.b
        return replace(base, a=moved(base.a), b=b, low=moved(base.low), high=moved(base.high))

    def late() -> Case:
        direction, t = anywhere(), rng.choice((-1, 1)) * (1e6 if scalar == "f32" else 1e15)
        origin = tuple(v - t * d for v, d in zip(lattice(), direction, strict=True))
        return ray(origin, direction, t, rng.choice((t + 2, math.inf)))

    def huge() -> Case:
        a, reach = vec(lambda: rng.uniform(-1, 1)), 3e38 if scalar == "f32" else 1.7e308
        far = tuple(v * rng.choice((1, reach)) for v in a)
        return segment(far, tuple(-v for v in far))

    def invalid() -> Case:
        numbers = [*lattice(), *whole(), 0.0, 3.0]
        numbers[rng.randrange(8)] = rng.choice((math.nan, math.inf, -math.inf))
        a, b = tuple(numbers[:3]), tuple(numbers[3:6])
        return rng.choice((segment(a, b), ray(a, b, *numbers[6:]), ray(a, b, *numbers[6:])))

    def point() -> Case:
        at, t = lattice(), rng.choice((0.0, 0.5, 1.0))
        return rng.choice((segment(at, at), ray(at, (0.0, -0.0, 0.0)), ray(at, whole(), t, t), segment(at, near(at))))

    return {
        "generic": lambda: ray(anywhere(), anywhere()),
        "axis": axis,
        "corner": lambda: ray(lattice(), whole()),
        "normalized": normalized,
        "one-ulp": lambda: ray(near(lattice()), near(whole())),
        "aimed": lambda: aimed(9),
        "far": lambda: aimed(1e5 if scalar == "f32" else 1e13),
        "shallow": shallow,
        "scaled": scaled,
        "range": lambda: ray(lattice(), whole(), rng.randint(-4, 3) / 2, rng.randint(1, 8) / 2),
        "segment": lambda: segment(anywhere(), anywhere()),
        "lattice-segment": lambda: segment(lattice(), lattice()),
        "decimal-segment": lambda: segment(*(vec(lambda: rng.randint(-40, 40) / 10) for _ in range(2))),
        "to-corner": lambda: segment(anywhere(), vec(lambda: rng.randint(-3, 3))),
        "offset": offset,
        "late": late,
        "huge": huge,
        "invalid": invalid,
        "point": point,
    }


def cases(seed: int, count: int) -> Iterator[tuple[str, Case]]:
    rng = random.Random(seed)
    for _ in range(count):
        scalar = rng.choice(("f32", "f64"))
        name, make = rng.choice(list(families(rng, scalar).items()))
        case = replace(make(), scalar=scalar, ties=rng.choices(TIES, (3, 1, 1))[0], ends=rng.choices(ENDS, (2, 1))[0])
        if scalar == "f32":
            case = replace(case, a=tuple(map(to_f32, case.a)), b=tuple(map(to_f32, case.b)))
        yield name, case


def format_case(name: str, case: Case) -> str:
    visits = walk(case)
    numbers = (*case.a, *case.b, case.t_min, case.t_max, *case.low, *case.high, len(visits))
    cells = (f"{x} {y} {z} {axis}" for (x, y, z), axis in visits)
    return " ".join((name, case.kind, case.scalar, case.ties, case.ends, *map(repr, numbers), *cells))


def parse_case(text: str) -> tuple[str, Case]:
    name, kind, scalar, ties, ends, *fields = text.split()
    reals, bounds = tuple(map(float, fields[:8])), tuple(map(int, fields[8:14]))
    return name, Case(kind, reals[:3], reals[3:6], bounds[:3], bounds[3:], reals[6], reals[7], scalar, ties, ends)


def check(seed: int, count: int) -> int:
    """Counts the cases where the two definitions differ or a reversed segment is not the mirror."""
    beyond_the_shift = ("one-ulp", "shallow", "scaled", "huge", "point")
    faults = tried = 0
    for name, case in cases(seed, count):
        cells = [cell for cell, _ in walk(case)]
        is_ordered = case.ties != "supercover"
        others = []
        if name not in beyond_the_shift and case.has_points():
            others.append(brute_force(case))
        if case.kind == "segment":
            others.append([cell for cell, _ in walk(replace(case, a=case.b, b=case.a))][::-1])
        tried += len(others)
        if any(other != cells if is_ordered else sorted(other) != sorted(cells) for other in others):
            faults += 1
            print(format_case(name, case), others)
    print(f"{tried} comparisons, {faults} faults")
    return faults


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["check", seed, count]:
            sys.exit(1 if check(int(seed), int(count)) else 0)
        case ["cases", seed, count]:
            named_cases = cases(int(seed), int(count))
        case ["solve"]:
            named_cases = map(parse_case, sys.stdin)
        case _:
            sys.exit(__doc__)
    for named in named_cases:
        print(format_case(*named))
