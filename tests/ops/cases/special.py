"""Special functions, each over its whole range and at its edges."""

import numpy as np
from oracle import Array, Build, Cases, R

EDGES = [0, np.inf, np.nan]
BESSEL = "I0 I0e I1 I1e J0 J1 K0 K0e K1 K1e Y0 Y1".split()


def add_type(c: Cases, dtype: type, tolerance: float) -> None:
    def add(name: str, build: Build, *inputs: object, slack: float = 1) -> None:
        arrays: list[Array] = [np.array(x, dtype) for x in inputs]
        c.add(
            f"{name}-{dtype.__name__}", build, *arrays, tolerance=slack * tolerance, relative=True
        )

    reals = [-20.25, -3, -2.25, -0.5, 1e-20, 1e-3, 0.5, 1, 1.25, 2, 3.5, 9.9, 10, 170.5, 1e10, 1e30]
    add("log-gamma", lambda x: R.Lgamma(x=x), [*reals, -np.inf, *EDGES])
    add("digamma", lambda x: R.Digamma(x=x), reals + EDGES)
    add(
        "zeta",
        lambda x, q: R.Zeta(x=x, q=q),
        [[0.5], [1], [1.1], [2], [3], [7.5], [30]],
        [-2.3, -2, 0, 0.25, 1, 11, 1e3],
    )
    add(
        "polygamma",
        lambda n, x: R.Polygamma(a=n, x=x),
        [[0], [1], [2], [5], [1.5]],
        [-1.25, 0.1, 1, 4.5, 300],
    )
    add(
        "incomplete-gamma",
        lambda a, x: [
            R.Igamma(a=a, x=x),
            R.Igammac(a=a, x=x),
            R.IgammaGradA(a=a, x=x),
            R.RandomGammaGrad(alpha=a, sample=x),
        ],
        [[-1], [0], [0.05], [1], [3], [12.5], [np.nan]],
        [-1, 0, 0.1, 0.9, 3.5, 14, 40, np.nan],
        slack=10,
    )
    add(
        "large-incomplete-gamma",
        lambda a, x: R.Igamma(a=a, x=x),
        [200, 200, 2],
        [190, 215, np.inf],
        slack=100,
    )
    grid = np.meshgrid([0, 0.3, 2, 25], [0.5, 1, 14], [-0.1, 0, 0.1, 0.55, 0.97, 1])
    add(
        "incomplete-beta",
        lambda a, b, x: R.Betainc(a=a, b=b, x=x),
        *[g.ravel() for g in grid],
        slack=10,
    )
    add(
        "inverse-erf",
        lambda x: R.Erfinv(x=x),
        [-1, -0.984375, -0.5, 0, 0.125, 0.49, 0.75, 1 - 2**-20, 1, np.nan],
    )
    add(
        "normal-quantile",
        lambda x: R.Ndtri(x=x),
        [-1, 0, 1e-30, 1e-8, 0.01, 0.26, 0.5, 0.6, 0.999, 1, 2],
    )
    add(
        "bessel",
        lambda x: [getattr(R, f"Bessel{name}")(x=x) for name in BESSEL],
        [-19, -1, 1e-6, 0.4, 1.9, 2.9, 6.2, 12.6, 14.1, 17.3, 18.9, 60, np.nan],
        slack=100 if dtype is np.float64 else 2,
    )


def add_cases(c: Cases) -> None:
    add_type(c, np.float32, 1e-5)
    add_type(c, np.float64, 1e-12)
    c.add(
        "half",
        lambda x: [R.Lgamma(x=x), R.Digamma(x=x), R.BesselI1e(x=x)],
        c.floats(5, low=0.1, high=9, dtype=np.float16),
    )
    c.add(
        "far-quantile",
        lambda x: R.Ndtri(x=x),
        np.array([1e-300, 1e-100]),
        tolerance=1e-13,
        relative=True,
    )
