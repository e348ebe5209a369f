/* RandomState's discrete distributions. Counts are below 2**53, so doubles hold them. */
#include <math.h>

#include "legacy.h"

double (*pymr_legacy_log_gamma)(double);

int64_t pymr_legacy_geometric(void *bits, double p) {
    double draw = pymr_legacy_fraction(bits);
    if (p < 1. / 3)
        return (int64_t)ceil(log1p(-draw) / log(1 - p));
    int64_t tries = 1;
    for (double chance = p, total = p; draw > total; tries++)
        total += chance *= 1 - p;
    return tries;
}

/* Hörmann's transformed rejection, 1993. */
static double poisson_by_rejection(void *bits, double mean) {
    double slope = 0.931 + 2.53 * sqrt(mean), bend = -0.059 + 0.02483 * slope;
    for (;;) {
        double u = pymr_legacy_fraction(bits) - 0.5, v = pymr_legacy_fraction(bits);
        double margin = 0.5 - fabs(u), count = floor((2 * bend / margin + slope) * u + mean + 0.43);
        if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (slope - 2))
            return count;
        if (count < 0 || (margin < 0.013 && v > margin))
            continue;
        double height = log(v) + log(1.1239 + 1.1328 / (slope - 3.4));
        if (height - log(bend / (margin * margin) + slope) <=
            -mean + count * log(mean) - pymr_legacy_log_gamma(count + 1))
            return count;
    }
}

int64_t pymr_legacy_poisson(void *bits, double mean) {
    if (mean >= 10)
        return (int64_t)poisson_by_rejection(bits, mean);
    int64_t count = 0;
    for (double product = 1, limit = exp(-mean); mean != 0; count++)
        if ((product *= pymr_legacy_fraction(bits)) <= limit)
            break;
    return count;
}

static double binomial_by_inversion(void *bits, double n, double p) {
    double q = 1 - p, none = exp(n * log(q));
    double most = floor(fmin(n, n * p + 10 * sqrt(n * p * q + 1)));
    for (;;) {
        double draw = pymr_legacy_fraction(bits), chance = none;
        double count = 0;
        for (; draw > chance && count < most; count++) {
            draw -= chance;
            chance = (n - count) * p * chance / ((count + 1) * q);
        }
        if (!(draw > chance))
            return count;
    }
}

/* The first coefficient should be 13860, but RandomState's draws depend on this one. */
static double stirling_error(double x) {
    double square = x * x;
    return (13680 - (462 - (132 - (99 - 140 / square) / square) / square) / square) / x / 166320;
}

/* Whether `height` is within the probability of `count`, as a share of the mode's. */
PYMR_INLINE bool is_under_binomial(double n, double p, double mode, double count, double height) {
    double q = 1 - p, variance = n * p * q, distance = fabs(count - mode);
    if (distance <= 20 || distance >= variance / 2 - 1) {
        double odds = p / q, scaled = odds * (n + 1), share = 1;
        for (double i = mode + 1; i <= count; i++)
            share *= scaled / i - odds;
        for (double i = count + 1; i <= mode; i++)
            share /= scaled / i - odds;
        return !(height > share);
    }
    double squeeze =
        distance / variance * ((distance * (distance / 3 + 0.625) + 1. / 6) / variance + 0.5);
    double normal = -distance * distance / (2 * variance), level = log(height);
    if (level < normal - squeeze || level > normal + squeeze)
        return level < normal - squeeze;
    double hits = count + 1, misses = n - count + 1, mode_hits = mode + 1,
           mode_misses = n + 1 - mode;
    return !(level >
             (mode + 0.5) * log(mode_hits / hits) + (n - mode + 0.5) * log(mode_misses / misses) +
                 (count - mode) * log(misses * p / (hits * q)) + stirling_error(mode_hits) +
                 stirling_error(mode_misses) + stirling_error(hits) + stirling_error(misses));
}

static double tail_rate(double slope) { return slope * (1 + slope / 2); }

/* Kachitvichyanukul and Schmeiser's BTPE, 1988. Its hat is a triangle, parallelograms and tails. */
PYMR_INLINE double binomial_by_rejection(void *bits, double n, double p) {
    double q = 1 - p, peak = n * p + p, mode = floor(peak), middle = mode + 0.5;
    double triangle = floor(2.195 * sqrt(n * p * q) - 4.6 * q) + 0.5;
    double left = middle - triangle, right = middle + triangle, lift = 0.134 + 20.5 / (15.3 + mode);
    double left_rate = tail_rate((peak - left) / (peak - left * p));
    double right_rate = tail_rate((right - peak) / (right * q));
    /* The areas, each with those before it. */
    double body = triangle * (1 + 2 * lift), left_tail = body + lift / left_rate;
    double whole = left_tail + lift / right_rate;
    for (;;) {
        double u = pymr_legacy_fraction(bits) * whole, v = pymr_legacy_fraction(bits), x, height;
        if (u <= triangle)
            return floor(middle - triangle * v + u);
        if (u <= body) {
            x = left + (u - triangle) / lift;
            if ((height = v * lift + 1 - fabs(mode - x + 0.5) / triangle) > 1)
                continue;
        } else if (u <= left_tail) {
            if ((x = left + log(v) / left_rate) < 0)
                continue;
            height = v * (u - body) * left_rate;
        } else {
            if (floor(x = right - log(v) / right_rate) > n)
                continue;
            height = v * (u - left_tail) * right_rate;
        }
        if (is_under_binomial(n, p, mode, floor(x), height))
            return floor(x);
    }
}

PYMR_INLINE void binomial_body(void *bits, double n, double p, double *count) {
    *count = p * n <= 30 ? binomial_by_inversion(bits, n, p) : binomial_by_rejection(bits, n, p);
}
/* The newer instruction sets have one for `floor`. */
PYMR_SPECIALIZE(binomial, (void *bits, double n, double p, double *count), (bits, n, p, count))

int64_t pymr_legacy_binomial(void *bits, double p, int64_t trials, void *unused) {
    (void)unused;
    double count;
    binomial(bits, (double)trials, p <= 0.5 ? p : 1 - p, &count);
    return p <= 0.5 ? (int64_t)count : trials - (int64_t)count;
}
