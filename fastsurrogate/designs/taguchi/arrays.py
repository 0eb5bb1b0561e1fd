"""Taguchi's orthogonal arrays, with levels counted from 0 and rows and columns in the usual order.

All but L12 grow from a smaller array and a difference matrix: one in which the difference of any two columns
holds every level equally often (Bose and Bush's construction).
"""

from functools import cache

import numpy as np

from ..._arrays import Ints

_PLACKETT_BURMAN = """00000000000 00000111111 00111000111 01011011001 01101101010 01110110100
                      10110011010 10101110001 10011101100 11100001101 11010100011 11001010110"""
# Difference matrices, by rows and levels.
_DIFFERENCES = {
    (4, 4): "0000 0123 0231 0312",
    (6, 3): "000000 001122 010212 022110 012021 021201",
    (8, 4): "00000000 00112233 01230123 01322310 03031212 03123021 02201331 02313102",
    (12, 3): """000000000000 000011112222 001201220112 002102121021 012021022101 012100212210
                010222011012 011220100221 021012202011 021110021202 022212110100 020121201120""",
}


@cache
def catalogue() -> dict[str, list[Ints]]:
    """Each array's forms, (runs, columns), by name and from the fewest runs to the most."""
    differences = {shape: _digits(text) for shape, text in _DIFFERENCES.items()}
    l4, l8, l12 = _linear(2, 2), _linear(2, 3), _digits(_PLACKETT_BURMAN)
    l8_mixed = _grown(_factorial(4), np.pad(l4, ((0, 0), (1, 0))), 2)
    l16_mixed = _grown(_factorial(8), np.pad(l8, ((0, 0), (1, 0))), 2)
    l18 = [_grown(base, differences[6, 3], 3) for base in (_factorial(2, 3), _factorial(6))]
    eighteen = (differences[6, 3][:, None, None, :] + np.outer(range(3), range(3))[:, :, None]).reshape(18, 18)
    return {
        "L4": [l4],
        "L8": [l8, l8_mixed],
        "L9": [_linear(3, 2)],
        "L12": [l12],
        "L16": [_linear(2, 4), _grown(_factorial(4), differences[4, 4], 4), l16_mixed],
        "L18": l18,
        "L25": [_linear(5, 2)],
        "L27": [_linear(3, 3)],
        "L32": [_linear(2, 5), _grown(l8_mixed, differences[8, 4], 4)],
        "L36": [_grown(base, differences[12, 3], 3) for base in (l12, _factorial(4, 3))],
        "L54": [_grown(base, eighteen, 3) for base in l18],
    }


def split_in_three(column: Ints) -> list[Ints]:
    """The three two-level columns that can stand in for a four-level one."""
    return list(_linear(2, 2)[column].T)


def _digits(text: str) -> Ints:
    return np.array([list(map(int, row)) for row in text.split()])


def _factorial(*levels: int) -> Ints:
    return np.indices(levels).reshape(len(levels), -1).T


def _linear(prime: int, power: int) -> Ints:
    """Every combination of `power` basic columns modulo a prime, leaving out multiples."""
    runs = _factorial(*[prime] * power)
    weights = np.array([row[::-1] for row in runs[1:] if row[row > 0][0] == 1])
    return runs @ weights.T % prime


def _grown(base: Ints, differences: Ints, levels: int) -> Ints:
    """Each row of `base`, beside its row of `differences` shifted by every level in turn."""
    rows, shift = differences.repeat(levels, axis=0), np.tile(np.arange(levels), len(base))[:, None]
    # In the field of four elements, addition is exclusive or.
    shifted = rows ^ shift if levels == 4 else (rows + shift) % levels
    return np.hstack([base.repeat(levels, axis=0), shifted])
