"""Kernel tests of whether two samples are alike, and of whether two series are independent."""

from __future__ import annotations

import dataclasses
from typing import Literal, Union

from numpy.typing import ArrayLike

from .. import kernelsense_python as native
from ..base.arguments import as_text, as_vectors, number, optional_number, whole
from ..base.threads import using_threads
from ..kernelsense_python import DEFAULT, Kernel
from .kernels import checked

KernelChoice = Union[Kernel, Literal["precomputed"], None]


@dataclasses.dataclass(frozen=True)
class TestResult:
    """`details` holds what was chosen or found on the way, such as sigma, gamma, d1 and d2."""

    __test__ = False  # not a test for pytest to collect
    statistic: float
    p_value: float
    details: dict[str, float]


def _options(
    statistic: str,
    kernel: KernelChoice,
    calibration: str | None,
    gamma: float | None,
    nu: float,
    resamples: int | None,
    seed: int,
) -> native.TestOptions:
    return native.TestOptions(
        statistic=as_text(statistic),
        kernel=None if kernel in (None, "precomputed") else checked(kernel),
        calibration=as_text(calibration or DEFAULT.test.calibration),
        gamma=optional_number(gamma, "gamma"),
        nu=number(nu, "nu"),
        resamples=0 if resamples is None else whole(resamples, "resamples"),
        seed=whole(seed, "seed", 0),
    )


def _result(found: native.TestResult) -> TestResult:
    return TestResult(found.statistic, found.p_value, found.details)


def two_sample_test(
    x: ArrayLike,
    y: ArrayLike,
    *,
    statistic: str = DEFAULT.test.statistic,
    kernel: KernelChoice = None,
    calibration: str | None = None,
    gamma: float | None = None,
    nu: float = DEFAULT.test.nu,
    resamples: int | None = None,
    seed: int = DEFAULT.test.seed,
    threads: int = 1,
) -> TestResult:
    """Tests whether the rows of x and of y come from one distribution.

    `statistic` is "mmd", "mmd_biased", "mmd_linear_time", "kfda", "hotelling", "kdr" or "kcd".
    The default calibration, "blocks", allows for correlated neighbours; "permutation",
    "bootstrap", "limit", "spectrum" and "moments" do not. With kernel="precomputed", x is the
    Gram matrix of both samples and y is the size of the first.
    """
    options = _options(statistic, kernel, calibration, gamma, nu, resamples, seed)
    with using_threads(threads):
        if kernel == "precomputed":
            first_size = whole(y, "y, the size of the first sample,")
            return _result(native.two_sample_test_on_gram(as_vectors(x, "x"), first_size, options))
        return _result(native.two_sample_test(as_vectors(x, "x"), as_vectors(y, "y"), options))


def independence_test(
    x: ArrayLike,
    y: ArrayLike,
    *,
    statistic: str = DEFAULT.independence_statistic,
    kernel: KernelChoice = None,
    calibration: str | None = None,
    gamma: float | None = None,
    resamples: int | None = None,
    seed: int = DEFAULT.test.seed,
    threads: int = 1,
) -> TestResult:
    """Tests whether the paired rows of x and y are independent, by "hsic", "kcca" or "nocco".

    Calibrations are as for two_sample_test. With kernel="precomputed", x and y are Gram matrices.
    """
    options = _options(statistic, kernel, calibration, gamma, DEFAULT.test.nu, resamples, seed)
    with using_threads(threads):
        return _result(
            native.independence_test(
                as_vectors(x, "x"), as_vectors(y, "y"), options, kernel == "precomputed"
            )
        )
