"""Position, velocity and acceleration along one axis, by Gaussian-process regression over time.

The path is a straight line with a vague prior, plus a smooth bend (a squared-exponential kernel). A few
sizes and durations of bend are averaged by their marginal likelihood, so a steady belt gets the low noise
of a line fit and a swerving one is still followed. Errors that come from the viewpoint last for a while, so
the noise has a correlated part.
"""

import numpy as np
from numba import njit

from gem_core.values import Array

POSITION_PRIOR = 1.0
SPEED_PRIOR = 0.5
BENDS = ((0.0, 1.0, 0.0), (0.02, 1.0, -3.0), (0.1, 1.0, -4.0), (0.03, 0.35, -4.0))  # Size, time, log prior.
VIEW_NOISE = 0.0015
VIEW_TIME = 0.3


@njit(cache=True)
def posterior(
    times: Array, values: Array, variances: Array, bend: float, bend_time: float
) -> tuple[Array, Array, float]:
    """For one bend and rising times: means (3,) and variances (2,) at time zero, and the log evidence."""
    kernel, fades = np.diag(variances), np.exp((np.roll(times, 1) - times).clip(None, 0) / VIEW_TIME)
    for row, time in enumerate(times):
        fading = 1.0
        for before in range(row, -1, -1):
            bent = bend**2 * np.exp(-0.5 * ((time - times[before]) / bend_time) ** 2) if bend else 0.0
            line = POSITION_PRIOR**2 + SPEED_PRIOR**2 * time * times[before]
            kernel[row, before] += line + bent + VIEW_NOISE**2 * fading
            kernel[before, row] = kernel[row, before]
            fading *= fades[before]
    near = bend**2 * np.exp(-0.5 * (times / bend_time) ** 2)
    columns = np.empty((len(times), 4))  # Covariances with position, velocity and acceleration; the data.
    columns[:, 0] = POSITION_PRIOR**2 + near
    columns[:, 1] = SPEED_PRIOR**2 * times + near * times / bend_time**2
    columns[:, 2] = near * ((times / bend_time) ** 2 - 1) / bend_time**2
    columns[:, 3] = values
    factor = np.linalg.cholesky(kernel)
    for row in range(len(times)):  # Forward substitution; numba has no triangular solve.
        for before in range(row):
            for column in range(4):
                columns[row, column] -= factor[row, before] * columns[before, column]
        for column in range(4):
            columns[row, column] /= factor[row, row]
    products = columns.T @ columns
    prior = np.array((POSITION_PRIOR**2 + bend**2, SPEED_PRIOR**2 + (bend / bend_time) ** 2))
    evidence = -0.5 * products[3, 3] - np.log(np.diag(factor)).sum()
    return products[3, :3].copy(), prior - np.diag(products)[:2], evidence


@njit(cache=True)
def predict(times: Array, values: Array, variances: Array, now: float) -> tuple[Array, Array]:
    """Position, velocity and acceleration at `now`, and the standard deviations of the first two."""
    means, spreads, scores = np.empty((len(BENDS), 3)), np.empty((len(BENDS), 2)), np.empty(len(BENDS))
    for index, (bend, bend_time, log_prior) in enumerate(BENDS):
        means[index], spreads[index], evidence = posterior(
            times - now, values - values[-1], variances, bend, bend_time
        )
        scores[index] = evidence + log_prior
    weights = np.exp(scores - scores.max())
    weights /= weights.sum()
    mean = weights @ means
    variance = weights @ (spreads + (means[:, :2] - mean[:2]) ** 2)
    mean[0] += values[-1]
    return mean, np.sqrt(np.maximum(variance, 0.0))
