"""The steps that evaluate a kernel expansion, its slopes, and a Gaussian process's variance."""

from collections.abc import Sequence
from typing import NamedTuple

from .._compiled.kernel.products import GAIN, NOISE, PRIOR, UNIT
from ..data.factors import Factors
from ..models.gaussian_process.posterior import Posterior
from ..models.kernel.expansion import KernelExpansion
from .expressions import total
from .parts import InputPart, input_parts
from .writer import Let, Summands, Writer, number, signed


class _Placed(NamedTuple):
    """One input: its coordinate or level, its trend's features, and for a number the slopes of both."""

    coordinate: str
    features: list[str]
    coordinate_slope: str = ""
    feature_slopes: Sequence[str] = ()


class ExpansionSteps:
    """`inputs` name the modelled inputs, with a level as the number that stands for it."""

    def __init__(self, writer: Writer, function: KernelExpansion, factors: Factors, inputs: Sequence[str]) -> None:
        self._writer, self._function, self._parts = writer, function, input_parts(function, factors)
        self._placed = [
            self._place(j + 1, part, one) for j, (part, one) in enumerate(zip(self._parts, inputs, strict=True))
        ]

    def mean(self) -> str:
        return self._with_trend(self._over_centres()[0][0])

    def mean_and_scale(self) -> tuple[str, str]:
        """The second is the standard deviation of a new measurement."""
        writer, function = self._writer, self._function
        assert isinstance(function, Posterior)
        (weighted,), kernels = self._over_centres(keep=True)
        depth, spread = function.depth, function.spreads[1]
        trend = [*self._features(), "1.0"][: depth - function.centres.shape[1]]
        solver = function.solver
        squares = writer.squares(solver.whitening[:depth, :depth], solver.signs[:depth], kernels, trend)
        variance = writer.let("variance", f"{number(spread[PRIOR])} - {writer.product(number(spread[GAIN]), squares)}")
        root = writer.call("sqrt", f"{writer.call('maximum', variance, '0.0')} + {number(spread[NOISE])}")
        return self._with_trend(weighted), writer.let("scale", writer.product(root, number(spread[UNIT])))

    def mean_and_slopes(self) -> tuple[str, list[str]]:
        writer, (weighted, *pulls) = self._writer, self._over_centres(slopes=True)[0]
        slopes, remaining = [], iter(pulls)
        for part, placed in zip(self._parts, self._placed, strict=True):
            terms = [] if part.levels else [f"+ {writer.product(next(remaining), placed.coordinate_slope)}"]
            terms += [writer.product(signed(w), one) for w, one in zip(part.trend, placed.feature_slopes, strict=False)]
            slopes.append(f"{total(writer, 'slope', terms)} {writer.over} {number(part.scale)}" if terms else "0.0")
        return self._with_trend(weighted), slopes

    def _features(self) -> list[str]:
        return [feature for placed in self._placed for feature in placed.features]

    def _with_trend(self, weighted: str) -> str:
        pairs = zip((weight for part in self._parts for weight in part.trend), self._features(), strict=True)
        terms = [self._writer.product(signed(weight), feature) for weight, feature in pairs]
        # The constant comes last, so that a large one does not round the terms.
        return total(self._writer, "total", [f"+ {weighted}", *terms, signed(self._function.weights[-1])])

    def _place(self, j: int, part: InputPart, given: str) -> _Placed:
        writer, unbounded, count = self._writer, self._function.basis.unbounded, len(part.trend)
        let, product, call = writer.let, writer.product, writer.call
        if part.levels:
            return _Placed(given, [call("equal", given, number(level)) for level in part.levels[:count]])
        z = bent = let(f"z{j}", product(f"({given} {signed(-part.centre)})", number(1 / part.scale)))
        c, stretch = z, number(part.stretch)
        if part.warp or count > unbounded:
            c = let(f"c{j}", call("clip", z, number(part.low), number(part.high)))
        slope, inside = stretch, call("equal", z, c)
        if part.warp:
            grown = let(f"s{j}", call("decay", product(number(-part.warp), c)))
            bent = f"({product(f'({grown} - 1.0)', number(1 / part.warp))} + {product(grown, f'({z} - {c})')})"
            slope = product(stretch, grown)
        features = [z if unbounded else c, product(c, c)][:count]
        feature_slopes = ["1.0" if unbounded else inside, product("2.0", c, inside)]
        return _Placed(let(f"u{j}", product(stretch, bent)), features, slope, feature_slopes)

    def _over_centres(self, keep: bool = False, slopes: bool = False) -> tuple[list[str], str | None]:
        """Σ weight × kernel, and with `slopes` its slope along each numeric input's coordinate."""
        kernel_at = self._polynomial if self._function.basis.kernel == "poly" else self._stationary

        def work(let: Let, row: list[str]) -> Summands:
            weight, *centre = row
            kernel, pulls = kernel_at(let, centre)
            terms = [self._writer.product(weight, term) for term in (kernel, *(pulls if slopes else ()))]
            return Summands(terms, kernel if keep else None)

        columns = {"weight": self._function.weights[: self._function.centres.shape[1]]}
        return self._writer.sums(columns | {f"v{j}": part.centres for j, part in enumerate(self._parts, 1)}, work)

    def _polynomial(self, let: Let, centre: list[str]) -> tuple[str, list[str]]:
        writer, degree = self._writer, self._function.basis.degree
        triples = list(zip(self._parts, (one.coordinate for one in self._placed), centre, strict=True))
        terms = [writer.call("equal", u, v) if part.levels else writer.product(u, v) for part, u, v in triples]
        base = let("base", writer.chained(let, "+", ["1.0", *terms]))
        lowered = writer.product(number(degree), *[base] * (degree - 1))
        pulls = [writer.product(lowered, v) for part, _, v in triples if not part.levels]
        return let("k", writer.product(*[base] * degree)), pulls

    def _stationary(self, let: Let, centre: list[str]) -> tuple[str, list[str]]:
        writer, gaps, falls = self._writer, [], []
        for j, (part, placed, own) in enumerate(zip(self._parts, self._placed, centre, strict=True), 1):
            if part.levels:
                differ = f"(1.0 - {writer.call('equal', placed.coordinate, own)})"
                gaps.append(let(f"t{j}", writer.product(number(part.stretch), differ)))
            else:
                apart = f"{own} - {placed.coordinate}"
                gaps.append(let(f"t{j}", apart if self._function.basis.kernel == "rbf" else writer.call("abs", apart)))
                falls.append(self._log_slope(f"({apart})", gaps[-1]))
        kernel = let("k", self._kernel(let, gaps))
        return kernel, [writer.product(kernel, fall) for fall in falls]

    def _kernel(self, let: Let, gaps: list[str]) -> str:
        writer, kind = self._writer, self._function.basis.kernel
        if kind == "rbf":
            squares = writer.chained(let, "+", [writer.product(t, t) for t in gaps])
            return writer.call("decay", writer.product("0.5", f"({squares})"))
        curves = ["" if kind == "matern32" else f" + {writer.product(t, t, number(1 / 3))}" for t in gaps]
        factors = [f"(1.0 + {t}{curve})" for t, curve in zip(gaps, curves, strict=True)]
        # The exponential comes first, so that far from the runs the product is 0 and does not overflow.
        return writer.chained(let, writer.times, [writer.call("decay", writer.chained(let, "+", gaps)), *factors])

    def _log_slope(self, apart: str, t: str) -> str:
        """Of the kernel, along a coordinate that is `apart` from the centre's, at a gap of t."""
        product, over = self._writer.product, self._writer.over
        match self._function.basis.kernel:
            case "rbf":
                return t
            case "matern32":
                return f"{apart} {over} (1.0 + {t})"
        return f"{product(apart, f'(1.0 + {t})')} {over} (3.0 + {product(t, f'(3.0 + {t})')})"
