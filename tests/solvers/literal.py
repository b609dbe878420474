"""The published methods, written slowly and to the letter."""

import math
from collections import defaultdict
from itertools import product

import numpy as np


def cells_of(X, divisions):
    scaled = (X - X.min(axis=0)) / np.ptp(X, axis=0)
    return scaled, [
        tuple(row)
        for row in np.minimum(scaled * divisions, np.asarray(divisions) - 1).astype(int).tolist()
    ]


def grid_growing(X, divisions, seeds_from):
    _, cell_of = cells_of(X, divisions)
    count = {cell: cell_of.count(cell) for cell in sorted(set(cell_of))}
    label = {}
    for seed in seeds_from(count):
        if seed in label:
            continue
        label[seed], stack = len(set(label.values())), [seed]
        while stack:
            cell = stack.pop()
            for step in product((-1, 0, 1), repeat=X.shape[1]):
                other = tuple(a + b for a, b in zip(cell, step))
                if other in count and other not in label:
                    label[other] = label[seed]
                    stack.append(other)
    return [label.get(cell, -1) for cell in cell_of]


def ndgc(X, K, d_t, rho_t):
    scaled, cell_of = cells_of(X, K)
    rho = defaultdict(float)
    for point, cell in zip(scaled, cell_of):
        rho[cell] += math.exp(-((math.dist(point, (np.array(cell) + 0.5) / K) * K) ** 2))

    def distance(a, b):
        return math.sqrt(sum((u - v) ** 2 for u, v in zip(a, b))) / K

    near = {a: [b for b in rho if b != a and distance(a, b) < d_t] for a in rho}
    noise = {cell for cell in rho if not near[cell] and rho[cell] < rho_t}
    centres = [max(set(rho) - noise, key=rho.get)]
    label, frontier = {centres[0]: 0}, centres[:]
    while len(label) + len(noise) < len(rho):
        reached = {b for a in frontier for b in near[a] if b not in label}
        label |= {
            b: label[min(frontier, key=lambda a, b=b: (distance(a, b), -rho[a]))] for b in reached
        }
        frontier = list(reached)
        level = max((rho[cell] for cell in frontier), default=-1)
        candidates = [
            c
            for c in rho
            if c not in label and c not in noise and rho[c] > level and not reached & set(near[c])
        ]
        if candidates:
            gamma = {
                c: (
                    rho[c]
                    / max(rho.values())
                    * np.mean([distance(c, centre) for centre in centres])
                    / math.sqrt(X.shape[1])
                )
                for c in candidates
            }
            centres.append(max(gamma, key=gamma.get))
            label[centres[-1]] = len(centres) - 1
            frontier.append(centres[-1])
    return [label.get(cell, -1) for cell in cell_of]


def even_grid(X, C, K, weights):
    """For distinct points, none of which fills a cluster alone."""
    scaled, cell_of = cells_of(X, K)
    queue = list(product(range(K), repeat=2))
    pieces = {
        (row, column): [
            (
                column / K,
                (column + 1) / K,
                (K - 1 - row) / K,
                (K - row) / K,
                [i for i, cell in enumerate(cell_of) if cell == (column, K - 1 - row)],
            )
        ]
        for row, column in queue
    }
    label, taken = [-1] * len(X), 0

    def add(cell, cluster, quota):
        nonlocal taken
        full = False
        while pieces[cell] and not full:
            left, right, low, high, members = pieces[cell][0]
            after = taken + weights[members].sum()
            if after <= quota or (len(members) == 1 and after - quota <= quota - taken):
                pieces[cell].pop(0)
                for i in members:
                    label[i] = cluster
                taken, full = after, after >= quota
            elif len(members) == 1:
                full = True
            elif len(set(scaled[members, 0])) > 1:
                x = (left + right) / 2
                pieces[cell][:1] = [
                    (left, x, low, high, [i for i in members if scaled[i, 0] < x]),
                    (x, right, low, high, [i for i in members if scaled[i, 0] >= x]),
                ]
            else:
                y = (low + high) / 2
                pieces[cell][:1] = [
                    (left, right, y, high, [i for i in members if scaled[i, 1] >= y]),
                    (left, right, low, y, [i for i in members if scaled[i, 1] < y]),
                ]
        if not any(piece[4] for piece in pieces[cell]):
            queue.remove(cell)
        return full

    for cluster in range(C):
        quota = weights.sum() * (cluster + 1) / C
        quota = round(quota) if (weights == 1).all() else quota
        joined, current = [queue[0]], 0
        full = add(queue[0], cluster, quota)
        while not full:
            if current == len(joined):
                peopled = [cell for cell in queue if any(piece[4] for piece in pieces[cell])]
                joined.append(min(peopled, key=lambda c: (math.dist(c, joined[-1]), c[1], -c[0])))
                full = add(joined[-1], cluster, quota)
                continue
            row, column = joined[current]
            current += 1
            for down, across in [
                (0, 1),
                (1, 0),
                (1, 1),
                (1, -1),
                (0, -1),
                (-1, -1),
                (-1, 0),
                (-1, 1),
            ]:
                if not full and (row + down, column + across) in queue:
                    joined.append((row + down, column + across))
                    full = add(joined[-1], cluster, quota)
    return label
