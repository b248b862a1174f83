"""The tables that benchmarks and accuracy tests share. All are made up, but for those read from data/."""

from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

DATA = Path(__file__).parent / "data"


def earnings(seed: int = 1, cells: int = 2000) -> pl.DataFrame:
    """Cells of 10 to 1,000 people. Pay is log-normal, and each cell has a centre and a spread of its own."""
    rng = np.random.default_rng(seed)
    sizes = np.exp(rng.uniform(*np.log([10, 1001]), cells)).astype(int)
    log_medians, sigmas = rng.normal(np.log(45_000), 0.3, cells), rng.lognormal(np.log(0.55), 0.15, cells)
    pay = rng.lognormal(log_medians.repeat(sizes), sigmas.repeat(sizes))
    return pl.DataFrame({"cell": np.arange(cells).repeat(sizes), "pay": pay.round().astype(np.int64)})


def graduate_cells() -> pl.DataFrame:
    """The public keys of `graduates`."""
    cells = product([f"S{n}" for n in range(10)], [f"F{n}" for n in range(10)], range(2018, 2021))
    return pl.DataFrame(list(cells), schema=["school", "field", "cohort"], orient="row")


def graduates(seed: int = 2) -> pl.DataFrame:
    """300 cells of 20 to 300 people. Each person's log-normal yearly pay is split over one to three jobs."""
    rng, cells = np.random.default_rng(seed), graduate_cells()
    sizes = np.exp(rng.uniform(*np.log([20, 300]), len(cells))).astype(int)
    fields = cells["field"].str.slice(1).cast(int).to_numpy()
    medians = (28_000 + 2400 * fields) * rng.uniform(0.9, 1.1, len(cells))
    cell = np.arange(len(cells)).repeat(sizes)
    yearly = rng.lognormal(np.log(medians[cell]), 0.65)
    person = np.arange(len(cell)).repeat(rng.choice([1, 2, 3], len(cell), p=[0.55, 0.3, 0.15]))
    parts = rng.exponential(size=len(person))
    pay = yearly[person] * parts / np.bincount(person, parts)[person]
    return cells[cell[person]].select(pl.Series("person", person), pl.all(), pl.Series("pay", pay.round(2)))


def heavy_users() -> pl.DataFrame:
    """2,000 people. The more rows one has, the larger its values."""
    rng = np.random.default_rng(0)
    counts = np.ceil(rng.lognormal(1, 1.5, 2000)).astype(int)
    usual = np.repeat(0.3 * np.log(counts) + rng.normal(0, 0.5, len(counts)), counts)
    latency = np.round(100 * np.exp(usual + rng.normal(0, 0.7, len(usual))), 2)
    return pl.DataFrame({"person": np.repeat(np.arange(len(counts)), counts), "latency": latency})


def survey() -> pl.DataFrame:
    """10,000 households. Log weight and log income have a correlation of 0.3."""
    shared, own = np.random.default_rng(4).normal(size=(2, 10_000))
    log_income = 0.7 * (0.3 * shared + np.sqrt(0.91) * own)
    return pl.DataFrame({"income": 30_000 * np.exp(log_income), "weight": 1000 * np.exp(shared)})


def airports() -> pl.DataFrame:
    """Latitude by state: real groups that lie far apart."""
    return pl.read_csv(DATA / "airports.csv", columns=["state", "latitude"]).drop_nulls()


def incomes(rows: int) -> pl.DataFrame:
    """Log-normal incomes in cents. A person has ten rows on average, all in one of 1,000 groups."""
    rng = np.random.default_rng(0)
    person = rng.integers(0, rows // 10, rows)
    return pl.DataFrame({"x": rng.lognormal(10, 1, rows).round(2), "person": person, "g": person % 1000})
