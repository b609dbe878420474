"""Kernels that clip rings by half-planes (Sutherland-Hodgman), and measure what is left.

A ring that is being clipped has a row for each vertex: x, y, and the tag of the edge that leaves
it. Clipping a concave ring leaves bridges of no area along the line, which cancel in every sum.
"""

import numpy as np

from geogrid.base.arrays import Floats, Ints, Mask, box_of, inner_kernel, kernel

_LEVELS = 4


@kernel
def ring_measures(xy: Floats, starts: Ints) -> Floats:
    """For each ring: its area, its centroid's x and y, and its farthest vertex from that."""
    measures = np.zeros((len(starts) - 1, 4))
    for ring in range(len(measures)):
        area, x, y = _moments(xy, starts[ring], starts[ring + 1])
        measures[ring, 0], measures[ring, 1], measures[ring, 2] = abs(area), x, y
        farthest = 0.0
        for i in range(starts[ring], starts[ring + 1]):
            farthest = max(farthest, (xy[i, 0] - x) ** 2 + (xy[i, 1] - y) ** 2)
        measures[ring, 3] = np.sqrt(farthest)
    return measures


@kernel
def in_rings(xy: Floats, starts: Ints, ring: Ints, points: Floats) -> Mask:
    """Whether each point lies in its ring."""
    inside = np.zeros(len(ring), np.bool_)
    for i in range(len(ring)):
        before = starts[ring[i] + 1] - 1
        for vertex in range(starts[ring[i]], starts[ring[i] + 1]):
            ax, ay = xy[before, 0] - points[i, 0], xy[before, 1] - points[i, 1]
            bx, by = xy[vertex, 0] - points[i, 0], xy[vertex, 1] - points[i, 1]
            inside[i] ^= ((ay > 0) != (by > 0)) & ((ax * by > ay * bx) == (by > ay))
            before = vertex
    return inside


@kernel
def clip_convex(xy: Floats, starts: Ints, lines: Floats, first_line: Ints) -> tuple[Floats, Ints]:
    """Clip each convex ring by its own half-planes: rows of a, b, c for ``a x + b y <= c``."""
    clipped, ends = np.empty((len(xy) + 2 * len(lines), 2)), np.zeros(len(starts), np.int64)
    work, spare, _, _ = _buffers(starts)
    for ring in range(len(starts) - 1):
        m = _load(xy, starts[ring], starts[ring + 1], work)
        for line in range(first_line[ring], first_line[ring + 1]):
            m = _clip(work, m, lines[line, 0], lines[line, 1], lines[line, 2], -1.0, spare)
            work, spare = spare, work
        for i in range(m):
            clipped[ends[ring] + i, 0], clipped[ends[ring] + i, 1] = work[i, 0], work[i, 1]
        ends[ring + 1] = ends[ring] + m
    return clipped[: ends[-1]], ends


@kernel
def dice_rings(xy: Floats, starts: Ints, sizes: Floats, most: int) -> tuple[Floats, Ints]:
    """Cut rings along grids. Return each piece's share of its ring and centroid, and the ring."""
    pieces, source, found = np.empty((most, 3)), np.empty(most, np.int64), 0
    whole, half, strip, cell = _buffers(starts)
    for ring in range(len(sizes)):
        n, size = _load(xy, starts[ring], starts[ring + 1], whole), sizes[ring]
        area, x, y = _moments(whole, 0, n)
        if (size == np.inf or area == 0) and found < most:
            pieces[found, 0], pieces[found, 1], pieces[found, 2], source[found] = 1.0, x, y, ring
            found += 1
            continue
        first_row, last_row = _cells_across(whole, n, 1, size)
        for row in range(first_row, last_row + 1):
            m = _clip(whole, n, 0.0, -1.0, -row * size, -1.0, half)
            m = _clip(half, m, 0.0, 1.0, (row + 1) * size, -1.0, strip)
            first, last = _cells_across(strip, m, 0, size)
            for column in range(first, last + 1):
                left = _clip(strip, m, -1.0, 0.0, -column * size, -1.0, half)
                left = _clip(half, left, 1.0, 0.0, (column + 1) * size, -1.0, cell)
                part, x, y = _moments(cell, 0, left)
                if found == most:
                    return pieces, source
                if part / area > 0 and abs(part) > 1e-9 * min(size * size, abs(area)):
                    pieces[found, 0], pieces[found, 1], pieces[found, 2] = part / area, x, y
                    source[found] = ring
                    found += 1
    return pieces[:found], source[:found]


@kernel
def share_out(
    xy: Floats, starts: Ints, people: Floats, centres: Floats, prices: Floats
) -> tuple[Floats, Floats]:
    """The people of some rings in each zone of a power diagram.

    Also give rows of two zones and the rate at which the first loses people as its price rises.
    It is fastest on rings in spatial order.
    """
    k = len(centres)
    load, rates, found = np.zeros(k), np.empty((64 * (len(people) + k) + 8 * len(xy), 3)), 0
    whole, work, spare, _ = _buffers(starts)
    # Each level lists the zones that may reach its run of rings: one ring, 16, and so on.
    lists, listed = np.empty((_LEVELS + 1, k), np.int64), np.empty(_LEVELS + 1, np.int64)
    cost = np.empty(k)
    for zone in range(k):
        lists[_LEVELS, zone] = zone
    listed[_LEVELS] = k
    for ring in range(len(people)):
        for level in range(_LEVELS - 1, -1, -1):
            if ring % 16**level == 0:
                last = min(ring + 16**level, len(people))
                left, bottom, right, top = box_of(xy, starts[ring], starts[last])
                x, y = (left + right) / 2, (bottom + top) / 2
                radius = np.hypot(right - x, top - y)
                wider = lists[level + 1, : listed[level + 1]]
                listed[level] = _rivals(x, y, radius, centres, prices, wider, cost, lists[level])
        n = _load(xy, starts[ring], starts[ring + 1], whole)
        area, rivals = _moments(whole, 0, n)[0], lists[0, : listed[0]]
        if area == 0:
            continue
        for i in range(n):
            whole[i, 0], whole[i, 1] = whole[i, 0] - x, whole[i, 1] - y
        for slot, zone in enumerate(rivals):
            m = _in_zone(work, _load(whole, 0, n, work), rivals, slot, centres, cost, spare)
            load[zone] += _moments(work, 0, m)[0] * people[ring] / area
            for i in range(m):
                other, j = int(work[i, 2]), (i + 1) % m
                if other >= 0 and found < len(rates):
                    dx = centres[other, 0] - centres[zone, 0]
                    dy = centres[other, 1] - centres[zone, 1]
                    along = dx * (work[j, 1] - work[i, 1]) - dy * (work[j, 0] - work[i, 0])
                    rates[found, 0], rates[found, 1] = zone, other
                    rates[found, 2] = along / (2 * (dx * dx + dy * dy)) * people[ring] / area
                    found += 1
    return load, rates[:found]


@inner_kernel
def _rivals(
    x: float,
    y: float,
    radius: float,
    centres: Floats,
    prices: Floats,
    among: Ints,
    cost: Floats,
    found: Ints,
) -> int:
    """List the zones that may reach a circle, with their cost at its centre. Return how many."""
    best, listed = among[0], 0
    for zone in among:
        cost[zone] = (centres[zone, 0] - x) ** 2 + (centres[zone, 1] - y) ** 2 + prices[zone]
        best = zone if cost[zone] < cost[best] else best
    for zone in among:
        dx, dy = centres[zone, 0] - centres[best, 0], centres[zone, 1] - centres[best, 1]
        if zone == best or (cost[zone] - cost[best]) ** 2 <= 4 * radius**2 * (dx * dx + dy * dy):
            found[listed] = zone
            listed += 1
    return listed


@kernel
def power_cell(zone: int, centres: Floats, prices: Floats, box: Floats) -> Floats:
    """The corners of a zone of a power diagram, within a box, both relative to its centre."""
    k = len(centres)
    ring, spare, cost = np.empty((k + 8, 3)), np.empty((k + 8, 3)), np.empty(k)
    ring[0, 0] = ring[3, 0] = box[0, 0]
    ring[1, 0] = ring[2, 0] = box[1, 0]
    ring[0, 1] = ring[1, 1] = box[0, 1]
    ring[2, 1] = ring[3, 1] = box[1, 1]
    for other in range(k):
        dx, dy = centres[other, 0] - centres[zone, 0], centres[other, 1] - centres[zone, 1]
        cost[other] = dx * dx + dy * dy + (prices[other] - prices[zone])
    return ring[: _in_zone(ring, 4, np.arange(k), zone, centres, cost, spare), :2]


@inner_kernel
def _in_zone(
    ring: Floats, m: int, among: Ints, slot: int, centres: Floats, cost: Floats, spare: Floats
) -> int:
    """Clip a ring to where the zone in a slot is cheapest, given each one's cost at the origin.

    New edges are tagged with the zone beyond them.
    """
    zone = among[slot]
    left, bottom, right, top = box_of(ring, 0, m)
    # Outwards from the zone's own place in the list, where its neighbours are likeliest to be.
    for step in range(2, 2 * max(slot + 1, len(among) - slot)):
        place = slot - (step >> 1) if step & 1 else slot + (step >> 1)
        if 0 <= place < len(among):
            other = among[place]
            dx, dy = centres[other, 0] - centres[zone, 0], centres[other, 1] - centres[zone, 1]
            most = (cost[other] - cost[zone]) / 2
            if max(dx * left, dx * right) + max(dy * bottom, dy * top) > most:
                m = _clip(ring, m, dx, dy, most, float(other), spare)
                if m == 0:
                    break
                for i in range(m):
                    ring[i, 0], ring[i, 1], ring[i, 2] = spare[i, 0], spare[i, 1], spare[i, 2]
                left, bottom, right, top = box_of(ring, 0, m)
    return m


@kernel
def _buffers(starts: Ints) -> tuple[Floats, Floats, Floats, Floats]:
    longest = 0
    for ring in range(len(starts) - 1):
        longest = max(longest, starts[ring + 1] - starts[ring])
    shape = (8 * longest + 1024, 3)
    return np.empty(shape), np.empty(shape), np.empty(shape), np.empty(shape)


@inner_kernel
def _load(xy: Floats, start: int, end: int, ring: Floats) -> int:
    for i in range(end - start):
        ring[i, 0], ring[i, 1], ring[i, 2] = xy[start + i, 0], xy[start + i, 1], -1.0
    return end - start


@inner_kernel
def _cells_across(ring: Floats, n: int, axis: int, size: float) -> tuple[int, int]:
    if n == 0:
        return 0, -1
    box = box_of(ring, 0, n)
    return int(np.floor(box[axis] / size)), int(np.floor(box[axis + 2] / size))


@inner_kernel
def _clip(ring: Floats, n: int, dx: float, dy: float, most: float, tag: float, out: Floats) -> int:
    """Keep the part of a ring where ``dx * x + dy * y <= most``."""
    m = 0
    for i in range(n):
        assert m + 2 <= len(out)
        j = i + 1 if i + 1 < n else 0
        here = dx * ring[i, 0] + dy * ring[i, 1] - most
        there = dx * ring[j, 0] + dy * ring[j, 1] - most
        if here <= 0:
            out[m, 0], out[m, 1], out[m, 2] = ring[i, 0], ring[i, 1], ring[i, 2]
            m += 1
        if (here <= 0) != (there <= 0):
            t = here / (here - there)
            out[m, 0] = ring[i, 0] + t * (ring[j, 0] - ring[i, 0])
            out[m, 1] = ring[i, 1] + t * (ring[j, 1] - ring[i, 1])
            out[m, 2] = tag if here <= 0 else ring[i, 2]
            m += 1
    return m


@inner_kernel
def _moments(xy: Floats, start: int, end: int) -> tuple[float, float, float]:
    """The signed area and the centroid of a ring."""
    if start == end:
        return 0.0, 0.0, 0.0
    x, y = xy[start, 0], xy[start, 1]
    twice = moment_x = moment_y = 0.0
    for i in range(start + 1, end - 1):
        ax, ay, bx, by = xy[i, 0] - x, xy[i, 1] - y, xy[i + 1, 0] - x, xy[i + 1, 1] - y
        cross = ax * by - ay * bx
        twice += cross
        moment_x += cross * (ax + bx)
        moment_y += cross * (ay + by)
    if twice == 0:
        return 0.0, x, y
    return twice / 2, x + moment_x / (3 * twice), y + moment_y / (3 * twice)
