"""Whether recommendations hold, in simulated campaigns with a known truth. Nothing here is timed."""

import itertools

import moocore
import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from scipy.stats import qmc

import fastsurrogate as fs

pytestmark = pytest.mark.filterwarnings("ignore::fastsurrogate.SurrogateWarning")

NAMES = list("abcd")
CUBE, STAR = np.array(list(itertools.product([-1, 1], repeat=4))), np.vstack([np.eye(4), -np.eye(4)])
LEVELS = np.array(list(itertools.product(range(3), repeat=3)))
DESIGNS = {
    "hypercube": lambda random: 2 * qmc.LatinHypercube(4, rng=random).random(30) - 1,
    "face-centred": lambda _: np.vstack([CUBE, STAR, np.zeros((4, 4))]),
    "box-behnken": lambda _: np.array(
        [x for x in itertools.product([-1, 0, 1], repeat=4) if np.abs(x).sum() == 2] + [[0] * 4] * 3
    ),
    "L27": lambda _: np.c_[LEVELS, LEVELS.sum(axis=1) % 3] - 1,
}
# As shares of a response's standard deviation over the box.
NOISES = (0.05, 0.15, 0.3)
REPEATS, CONFIDENCES, ENOUGH = 20, (None, 0.65, 0.75, 0.85, 0.95), 50


def random_response(random, box):
    """Slopes, curves, interactions and a wave, with mean 0 and standard deviation 1 over the box."""
    slopes, curves, wave = random.normal(size=4), 0.35 * random.normal(size=(4, 4)), random.normal(size=4)

    def raw(X):
        return X @ slopes + ((X @ curves) * X).sum(axis=1) + 0.4 * np.sin(X @ wave + 1)

    mean, std = raw(box).mean(), raw(box).std()
    return lambda X: (raw(X) - mean) / std


def campaign(design, noise, random):
    """The least cost with enough strength and little wear, at each confidence; and the best strength alone."""
    box = random.uniform(-1, 1, (20_000, 4))
    strength, wear, prices = random_response(random, box), random_response(random, box), random.normal(size=4)
    X = DESIGNS[design](random).astype(float)
    Y = pd.DataFrame({"strength": 50 + strength(X), "wear": 10 + wear(X)}) + noise * random.normal(size=(len(X), 2))
    model = fs.GaussianProcess().fit(pd.DataFrame(X, columns=NAMES), Y)
    cost = " + ".join(f"({price})*{name}" for price, name in zip(prices, NAMES, strict=True))
    best = fs.optimum(model, maximize="strength").table[NAMES].to_numpy()
    summit = strength(np.vstack([box, CUBE, best]).clip(X.min(axis=0), X.max(axis=0))).max()
    shared = {
        "design": design,
        "noise": noise,
        "regret": summit - strength(best)[0],
        "runs": summit - strength(X)[Y.strength.argmax()],
    }
    for confidence in CONFIDENCES:
        goals = {"define": {"cost": cost}, "limits": ["strength >= 50.5", "wear <= 10.5"], "confidence": confidence}
        try:
            pick = fs.optimum(model, minimize="cost", **goals).table
        except fs.InfeasibleError:
            continue
        x = pick[NAMES].to_numpy()
        rates = ndtr((strength(x)[0] - 0.5) / noise), ndtr((0.5 - wear(x)[0]) / noise)
        yield shared | {
            "confidence": confidence,
            "stated": pick.p_limits[0],
            "true": np.prod(rates),
            "worst": min(rates),
        }


@pytest.fixture(scope="module")
def picks():
    random = np.random.default_rng(0)
    plans = itertools.product(DESIGNS, NOISES, range(REPEATS))
    return pd.DataFrame(row for design, noise, _ in plans for row in campaign(design, noise, random))


SIZE = f"{len(DESIGNS) * len(NOISES) * REPEATS} campaigns, {len(DESIGNS)} designs, {len(NOISES)} noise levels"


def test_regret(figure, picks):
    def means():
        return picks[picks.confidence.isna()][["regret", "runs"]].mean().tolist()

    figure("Mean regret of the pick", SIZE, means, "standard deviations", at_least=1, peer="the best measured run")


def test_p_limits_is_the_true_rate(figure, picks):
    def worst_gap():
        deciles = picks.groupby((10 * picks.stated + 1e-6).clip(upper=9).astype(int))
        gaps = deciles.stated.mean() - deciles.true.mean()
        return 100 * gaps[deciles.size() >= ENOUGH].abs().max()

    figure("p_limits against the true rate, in the worst decile", SIZE, worst_gap, "points", at_most=5)


def test_confidence_holds(figure, picks):
    def share():
        return 100 * (picks[picks.confidence == 0.95].worst < 0.8).mean()

    figure("Campaigns where a limit at confidence 0.95 truly holds under 80%", SIZE, share, "%", at_most=3)


def test_tolerance_gives_settings_that_conform(figure):
    def conforming(seed):
        random = np.random.default_rng(seed)
        strength, X = random_response(random, random.uniform(-1, 1, (5000, 4))), DESIGNS["hypercube"](random)
        y = pd.Series(50 + strength(X) + 0.03 * random.normal(size=len(X)), name="strength")
        model = fs.GaussianProcess().fit(pd.DataFrame(X, columns=NAMES), y)
        goals = {"define": {"cost": "a^2 + b^2 + c^2 + d^2"}, "limits": "strength >= 50.5", "confidence": 0.95}
        pick = fs.optimum(model, minimize="cost", tolerance=dict.fromkeys(NAMES, 0.1), **goals).table[NAMES].to_numpy()
        return 100 * ndtr((strength(random.normal(pick, 0.1, (20_000, 4))) - 0.5) / 0.03).mean()

    work = "Parts that truly conform, with tolerance and confidence 0.95"
    figure(work, "mean of 20 campaigns", lambda: np.mean([conforming(seed) for seed in range(20)]), "%", at_least=93)


def zdt2(X):
    g = 1 + 9 * X[:, 1:].mean(axis=1)
    return {"f": X[:, 0], "g": g * (1 - (X[:, 0] / g) ** 2)}


def stepped_beam(X):
    """A cantilever of five sections, each with a width and a height, under a load at its tip."""
    width, height, arm = 2 + 3 * X[:, :5], 35 + 30 * X[:, 5:], np.arange(5, 0, -1)
    deflection = (5e4 * 100**3 / (3 * 2e7) * (arm**3 - (arm - 1) ** 3) * 12 / (width * height**3)).sum(axis=1)
    stress = 6 * 5e4 * 100 * arm / (width * height**2)
    return {"f": 100 * (width * height).sum(axis=1), "g": deflection, "root": stress[:, 0], "next": stress[:, 1]}


@pytest.mark.parametrize(
    ("function", "inputs", "limits"), [(zdt2, 12, None), (stepped_beam, 10, ["root <= 14000", "next <= 14000"])]
)
def test_the_region_costs_a_hypercube_nothing(figure, function, inputs, limits):
    X = qmc.LatinHypercube(inputs, rng=0).random(10 * inputs)
    model = fs.GaussianProcess().fit(X, pd.DataFrame(function(X)))

    def share():
        fronts = [fs.nsga2(model, minimize=["f", "g"], limits=limits, extrapolate=flag) for flag in (False, True)]
        own, free = (
            pd.DataFrame(function(one.table[model.inputs_].to_numpy()))[["f", "g"]].to_numpy() for one in fronts
        )
        reference = free.max(axis=0) + 0.1 * np.ptp(free, axis=0)
        return 100 * moocore.hypervolume(own, ref=reference) / moocore.hypervolume(free, ref=reference)

    figure(
        "True hypervolume, over that with extrapolate", f"{function.__name__}, {inputs} inputs", share, "%", at_least=99
    )
