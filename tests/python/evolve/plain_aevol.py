"""The standard model as it is defined: strings of digits, and curves as lists of points."""

import math
from bisect import bisect_left
from fractions import Fraction
from itertools import groupby, pairwise

PROMOTER = "0101011001110010010110"
STANDARD = ((1.2, 0.52, 0.12), (-1.4, 0.5, 0.07), (0.3, 0.8, 0.03))


def other_strand(genome):
    return genome[::-1].translate(str.maketrans("01", "10"))


def crowded_genome(random, genes):
    """Overlapping RNAs on both strands, with short genes, whose corners often meet or overhang."""
    parts = []
    for _ in range(genes):
        promoter = list(PROMOTER)
        for place in random.sample(range(22), random.randrange(5)):
            promoter[place] = "10"[int(promoter[place])]
        codons = random.choices(["000", "010", "011", "100", "101", "110", "111"], k=40)
        gene = "0110110000000" + "".join(codons[: random.choice([1, 4, 5, 7, 12])]) + "001"
        part = "".join(promoter) * random.choice([0, 1, 1, 2]) + gene * random.choice([1, 1, 2])
        part += "".join(random.choices("01", k=random.randrange(12)))
        parts.append(random.choice([part, other_strand(part)]))
    genome = "".join(parts)
    turn = random.randrange(len(genome))
    return genome[turn:] + genome[:turn]


def _decoded(digits, otherwise):
    bit = value = 0
    for digit in digits:
        bit ^= int(digit)
        value = 2 * value + bit
    return float(Fraction(value, 2 ** len(digits) - 1)) if digits else otherwise


def _genes_in(transcript):
    for i in range(len(transcript)):
        if transcript[i : i + 6] == "011011" and transcript[i + 10 : i + 13] == "000":
            codons = [transcript[k : k + 3] for k in range(i + 13, len(transcript) - 2, 3)]
            if "001" in codons and codons[0] != "001":
                yield i, codons[: codons.index("001")]


def _protein(codons, w_max):
    m, w, h = ([c[2] for c in codons if c[:2] in kind] for kind in (["10"], ["01"], ["11", "00"]))
    triangle = [_decoded(m, 0.5), w_max * _decoded(w, 0), 2 * _decoded(h, 0.5) - 1]
    return [len(codons), *triangle, 0, bool(m and w and h and triangle[1] and triangle[2])]


def features(genome, w_max):
    """RNAs and proteins as `evaluate` lists them, and the keys of each RNA's proteins."""
    size, rnas, proteins, carried = len(genome), [], {}, []
    for strand, digits in enumerate([genome, other_strand(genome)] if size >= 22 else []):
        g = digits * 5

        def reported(position, strand=strand):
            return size - 1 - position % size if strand else position % size

        for p in range(size):
            if (mismatches := sum(map(str.__ne__, g[p : p + 22], PROMOTER))) > 4:
                continue
            b, level = p + 22, 1 - mismatches / 5
            ends = (
                t for t in range(b, b + size) if all(g[t + i] != g[t + 10 - i] for i in range(4))
            )
            length = next(ends, b - 12) + 11 - b
            carried.append([])
            for i, codons in _genes_in(g[b : b + length]):
                carried[-1].append(key := (strand, reported(b + i)))
                proteins.setdefault(key, [*key, *_protein(codons, w_max)])[6] += level
            rnas.append([strand, reported(p), length, level, bool(carried[-1])])
    return rnas, proteins, carried


def outside(genome):
    """The eight counts of a `bp` file."""
    rnas, proteins, carried = features(genome, 0.03)
    genes, transcribed, essential = ([set(), set()] for _ in range(3))

    def bits(strand, position, offsets):
        return {(position + (1 - 2 * strand) * k) % len(genome) for k in offsets}

    for strand, position, codons, *_, functional in proteins.values():
        for sets in (genes, essential):
            sets[functional] |= bits(strand, position, range(16 + 3 * codons))
    for (strand, promoter, length, _, coding), keys in zip(rnas, carried, strict=True):
        transcribed[coding] |= bits(strand, promoter, range(22 + max(length, 0)))
        for key in keys:
            signals = [*range(22), *range(11 + length, 22 + length)]
            essential[proteins[key][-1]] |= bits(strand, promoter, signals)
    sets = [one for pair in (genes, transcribed) for one in (pair[0] | pair[1], pair[1], pair[0])]
    return [len(genome) - len(one) for one in (*sets, essential[1], essential[0] | essential[1])]


def _value(curve, x):
    i = bisect_left(curve, x, key=lambda point: point[0])
    (x1, y1), (x2, y2) = curve[i - 1], curve[i]
    return y2 if x2 == x else y1 + (x - x1) * ((y2 - y1) / (x2 - x1))


def _split(curve, x):
    i = bisect_left(curve, x, key=lambda point: point[0])
    if curve[i][0] != x:
        curve.insert(i, [x, _value(curve, x)])


def _add_triangle(curve, m, w, a):
    x0, x2 = m - w, m + w
    for x in (x0, m, x2):
        if 0 <= x <= 1:
            _split(curve, x)
    for point in curve:
        if x0 <= point[0] < m:
            point[1] += (point[0] - x0) / (m - x0) * a
        elif m <= point[0] < min(x2, 1):
            point[1] += a * (x2 - point[0]) / (x2 - m)


def _add(curve, other, sign=1):
    for x, _ in other:
        _split(curve, x)
    return [[x, y + sign * _value(other, x)] for x, y in curve]


def _clipped(curve, bound, keep):
    points = [curve[0]]
    for (x1, y1), (x2, y2) in pairwise(curve):
        if min(y1, y2) < bound < max(y1, y2):
            points.append([min(x1 + (bound - y1) * (x2 - x1) / (y2 - y1), x2), bound])
        points.append([x2, y2])
    return [[x, keep(y, bound)] for x, y in points]


def _thinned(curve):
    runs = (list(run) for _, run in groupby(curve, lambda point: point[1]))
    return [point for run in runs for point in (run[:1] + run[1:][-1:])]


def error(proteins, gaussians=STANDARD, sampling=300):
    target = [
        [x, sum(h * math.exp(-(x - c) * (x - c) / (2 * s * s)) for h, c, s in gaussians)]
        for x in (i / sampling for i in range(sampling + 1))
    ]
    target = _thinned(_clipped(_clipped(target, 0, max), 1, min))
    up, down, phenotype = ([[0, 0], [1, 0]] for _ in range(3))
    for *_, m, w, h, concentration, functional in proteins:
        if functional and min(w, abs(h * concentration)) >= 1e-15:
            _add_triangle(up if h > 0 else down, m, w, h * concentration)
    for curve in (_clipped(up, 1, min), _clipped(down, -1, max)):
        phenotype = _add(phenotype, _thinned(curve))
    gap = _add(_thinned(_clipped(phenotype, 0, max)), target, -1)
    return sum(abs((y1 + y2) / 2 * (x2 - x1)) for (x1, y1), (x2, y2) in pairwise(gap))
