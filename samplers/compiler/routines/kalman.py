"""The Kalman filter, one scalar equation at a time, and its reverse sweep. `compiler.kalman` describes the tables.

The variables that later steps still read each hold a slot in a mean vector and a covariance matrix. A step forms a
linear combination of them plus noise, and either gives it a slot or observes that it is zero. No step divides by a
noise variance, so any of those may be tiny or zero (Durbin and Koopman 2012, section 6.4).
"""

import math

from drawbridge.samplers.compiler.routines.quads import QUAD, Pointer, add_scaled, advance, dot, inlined, set_scaled

ROW, MULTIPLIER, TARGET, DEFINED, END, STEP_FIELDS = range(6)
SLOT, VARIABLE, SCALE, FACTOR, ENTRY_FIELDS = range(5)
_LEAST_INFORMATION = 1e-11
"""If taking a stand-in prior away leaves less than this share of its precision, what is left is rounding error."""


@inlined
def _forward(
    tables: Pointer, inputs: Pointer, scratch: Pointer, tape: Pointer, count: int, width: int
) -> tuple[float, float, Pointer]:
    """Returns the sums of the innovations' log variances and of their standardised squares, and the end of the tape."""
    (steps, entries), (factors, offsets, variances) = tables, inputs
    mean, covariance = scratch, advance(scratch, 3 * width)
    for at in range(width * (width + 3)):
        scratch[at] = 0.0
    zeros, spare = advance(scratch, width), advance(scratch, 2 * width)
    log_volume, volume, squares, first = 0.0, 1.0, 0.0, 0
    for number in range(count):
        step = advance(steps, STEP_FIELDS * number)
        row, multiplier, target, end = int(step[ROW]), step[MULTIPLIER], int(step[TARGET]), int(step[END])
        centre, noise = multiplier * offsets[row], multiplier * multiplier * variances[row]
        set_scaled(spare, 1.0, zeros, width)
        for at in range(first, end):
            entry = advance(entries, ENTRY_FIELDS * at)
            slot, factor = int(entry[SLOT]), int(entry[FACTOR])
            weight, own = entry[SCALE] * factors[factor], advance(covariance, slot * width)
            centre += weight * mean[slot]
            add_scaled(spare, weight, own, width)
            if factor:
                set_scaled(tape, 1.0, own, width)
                tape[width] = mean[slot]
                tape = advance(tape, width + 1)
        spread = noise
        for at in range(first, end):
            entry = advance(entries, ENTRY_FIELDS * at)
            spread += entry[SCALE] * factors[int(entry[FACTOR])] * spare[int(entry[SLOT])]
        first = end

        if target >= 0:
            set_scaled(advance(covariance, target * width), 1.0, spare, width)
            for slot in range(width):
                covariance[slot * width + target] = spare[slot]
            mean[target], covariance[target * width + target] = centre, spread
            continue
        if not (spread > 0 if noise >= 0 else spread < _LEAST_INFORMATION * noise):
            spread = math.nan
        precision = 1 / spread
        squares += centre * centre * precision
        volume *= abs(spread)
        if not 1e-100 < volume < 1e100:
            log_volume, volume = log_volume + math.log(volume), 1.0
        add_scaled(mean, -centre * precision, spare, width)
        for slot in range(width):
            add_scaled(advance(covariance, slot * width), -spare[slot] * precision, spare, width)
        set_scaled(tape, 1.0, spare, width)
        tape[width], tape[width + 1] = centre, precision
        tape = advance(tape, width + 2)
    return log_volume + math.log(volume), squares, tape


def kalman_likelihood(
    steps: Pointer,
    entries: Pointer,
    factors: Pointer,
    offsets: Pointer,
    variances: Pointer,
    result: Pointer,
    d_factors: Pointer,
    d_offsets: Pointer,
    d_variances: Pointer,
    scratch: Pointer,
    tape: Pointer,
    filtered: int,
    rows: int,
    width: int,
    factor_count: int,
    wants_gradient: int,
    blas: int,
) -> None:
    """The log likelihood without its powers of 2 pi, and its gradient."""
    for at in range(factor_count):
        d_factors[at] = 0.0
    for number in range(filtered, rows):
        row = int(steps[STEP_FIELDS * number + ROW])
        d_offsets[row] = d_variances[row] = 0.0
    tables, inputs, slopes = (steps, entries), (factors, offsets, variances), (d_factors, d_offsets, d_variances)
    if width == QUAD:  # Most series fit in one, and with a constant width every inner loop disappears.
        log_volume, squares, tape = _forward(tables, inputs, scratch, tape, filtered, QUAD)
        _reverse(tables, factors, slopes, scratch, tape, filtered if wants_gradient else 0, QUAD)
    else:
        log_volume, squares, tape = _forward(tables, inputs, scratch, tape, filtered, width)
        _reverse(tables, factors, slopes, scratch, tape, filtered if wants_gradient else 0, width)
    result[0] = -0.5 * (log_volume + squares)


@inlined
def _reverse(
    tables: Pointer, factors: Pointer, slopes: Pointer, scratch: Pointer, tape: Pointer, filtered: int, width: int
) -> None:
    """Takes the forward sweep's steps back from the end of its tape, for the gradient."""
    (steps, entries), (d_factors, d_offsets, d_variances) = tables, slopes
    for at in range(width * (width + 3)):
        scratch[at] = 0.0
    # Only the symmetric part of `d_covariance` counts, so each share is added along rows alone.
    d_mean, zeros, d_spare = scratch, advance(scratch, width), advance(scratch, 2 * width)
    d_covariance = advance(scratch, 3 * width)
    for number in range(filtered - 1, -1, -1):
        step = advance(steps, STEP_FIELDS * number)
        row, multiplier, target, end = int(step[ROW]), step[MULTIPLIER], int(step[TARGET]), int(step[END])
        first = int(step[END - STEP_FIELDS]) if number else 0
        if target >= 0:
            own = advance(d_covariance, target * width)
            d_centre, d_spread = d_mean[target], own[target]
            for slot in range(width):
                d_spare[slot] = own[slot] + d_covariance[slot * width + target]
                d_covariance[slot * width + target] = 0.0
            set_scaled(own, 1.0, zeros, width)
            d_mean[target] = d_spare[target] = 0.0
        else:
            tape = advance(tape, -width - 2)
            precision = tape[width + 1]
            standardised, pull = tape[width] * precision, dot(d_mean, tape, width) * precision
            for slot in range(width):
                d_spare[slot] = dot(advance(d_covariance, slot * width), tape, width)
            curvature = dot(d_spare, tape, width) * precision
            for slot in range(width):
                add_scaled(d_spare, tape[slot], advance(d_covariance, slot * width), width)
            set_scaled(d_spare, -precision, d_spare, width)
            add_scaled(d_spare, -standardised, d_mean, width)
            d_centre = -standardised - pull
            d_spread = standardised * (0.5 * standardised + pull) + (curvature - 0.5) * precision
        d_offsets[row], d_variances[row] = multiplier * d_centre, multiplier * multiplier * d_spread

        for at in range(first, end):
            entry = advance(entries, ENTRY_FIELDS * at)
            d_spare[int(entry[SLOT])] += d_spread * entry[SCALE] * factors[int(entry[FACTOR])]
        for at in range(end - 1, first - 1, -1):
            entry = advance(entries, ENTRY_FIELDS * at)
            slot, factor = int(entry[SLOT]), int(entry[FACTOR])
            weight = entry[SCALE] * factors[factor]
            d_mean[slot] += weight * d_centre
            add_scaled(advance(d_covariance, slot * width), weight, d_spare, width)
            if factor:
                tape = advance(tape, -width - 1)
                slope = d_centre * tape[width] + dot(d_spare, tape, width)
                for other in range(first, end):
                    term = advance(entries, ENTRY_FIELDS * other)
                    slope += d_spread * term[SCALE] * factors[int(term[FACTOR])] * tape[int(term[SLOT])]
                d_factors[factor] += entry[SCALE] * slope


def kalman_means(
    steps: Pointer,
    entries: Pointer,
    factors: Pointer,
    offsets: Pointer,
    variances: Pointer,
    means: Pointer,
    shocks: Pointer,
    scratch: Pointer,
    tape: Pointer,
    filtered: int,
    rows: int,
    width: int,
    variables: int,
    blas: int,
) -> None:
    """Each variable's posterior mean, by the disturbance smoother, and after them the two figures of `Smoothed`."""
    _, squares, tape = _forward((steps, entries), (factors, offsets, variances), scratch, tape, filtered, width)
    d_mean, sharpest, collapse = scratch, 0.0, 1.0
    for slot in range(width):
        d_mean[slot] = 0.0
    for number in range(filtered - 1, -1, -1):
        step = advance(steps, STEP_FIELDS * number)
        target = int(step[TARGET])
        if target >= 0:
            d_centre, d_mean[target] = d_mean[target], 0.0
            shocks[number] = step[MULTIPLIER] ** 2 * variances[int(step[ROW])] * d_centre
        else:
            tape = advance(tape, -width - 2)
            d_centre = -(tape[width] + dot(d_mean, tape, width)) * tape[width + 1]
            sharpest = max(sharpest, abs(tape[width + 1]))
            collapse = max(collapse, sharpest / abs(tape[width + 1]))
        for at in range(int(step[END - STEP_FIELDS]) if number else 0, int(step[END])):
            entry = advance(entries, ENTRY_FIELDS * at)
            d_mean[int(entry[SLOT])] += entry[SCALE] * factors[int(entry[FACTOR])] * d_centre
            if entry[FACTOR]:
                tape = advance(tape, -width - 1)

    for at in range(variables):
        means[at] = 0.0
    for number in range(rows):
        step = advance(steps, STEP_FIELDS * number)
        if step[DEFINED] >= 0:
            value = step[MULTIPLIER] * offsets[int(step[ROW])] + (shocks[number] if number < filtered else 0.0)
            for at in range(int(step[END - STEP_FIELDS]) if number else 0, int(step[END])):
                entry = advance(entries, ENTRY_FIELDS * at)
                value += entry[SCALE] * factors[int(entry[FACTOR])] * means[int(entry[VARIABLE])]
            means[int(step[DEFINED])] = value
    means[variables], means[variables + 1] = squares, collapse
