"""The measurements printed in the two studies that this package reproduces."""

from importlib.resources import files

import pandas as pd


def edm() -> pd.DataFrame:
    """Die-sinking electrical discharge machining: an L18 design.

    Inputs: `material`, `current` (A), `pulse` (µs). Responses: `Ra` (roughness, µm), `MRR` (removal rate,
    mm³/min), `OC` (overcut, mm). `run` is a row label.

    From "Gaussian Process Modeling of EDM Performance Using a Taguchi Design".
    """
    return _read("edm.csv")


def turning() -> pd.DataFrame:
    """Dry turning with textured tools: 27 runs.

    Inputs: `texture`, `speed` (m/min), `feed` (mm/rev), `depth` (mm). `Rz1` to `Rz3` are repeated readings
    of roughness (µm), and `Rz` is their mean. `run` is a row label.

    From "Analysis of Surface Roughness and Machine Learning-Based Modeling in Dry Turning of Super Duplex
    Stainless Steel Using Textured Tools".
    """
    return _read("turning.csv")


def _read(name: str) -> pd.DataFrame:
    with files(__name__).joinpath(name).open(encoding="utf-8") as file:
        return pd.read_csv(file)
