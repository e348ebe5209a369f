/* RandomState's continuous distributions. */
#include <math.h>

#include "legacy.h"

/* Marsaglia's polar method, which gives two draws. */
double pymr_legacy_standard_normal(void *bits) {
    pymr_generator_head *head = &pymr_legacy_generator(bits)->head;
    double spare = head->gauss, x, y, square;
    if (!(head->has_gauss ^= 1)) {
        head->gauss = 0;
        return spare;
    }
    do {
        x = 2 * pymr_legacy_fraction(bits) - 1;
        y = 2 * pymr_legacy_fraction(bits) - 1;
        square = x * x + y * y;
    } while (square >= 1 || square == 0);
    double stretch = sqrt(-2 * log(square) / square);
    head->gauss = stretch * x;
    return stretch * y;
}

double pymr_legacy_standard_exponential(void *bits) { return -log(1 - pymr_legacy_fraction(bits)); }

static double gamma_below_one(void *bits, double shape) {
    for (;;) {
        double base = pymr_legacy_fraction(bits), limit = pymr_legacy_standard_exponential(bits);
        if (base > 1 - shape) {
            double excess = -log((1 - base) / shape);
            base = 1 - shape + shape * excess;
            limit += excess;
        }
        double draw = pow(base, 1 / shape);
        if (draw <= limit)
            return draw;
    }
}

/* Marsaglia and Tsang, 2000. */
static double gamma_above_one(void *bits, double shape) {
    double centre = shape - 1. / 3, spread = 1 / sqrt(9 * centre);
    for (;;) {
        double z = pymr_legacy_standard_normal(bits), root = 1 + spread * z;
        if (root <= 0)
            continue;
        double cube = root * root * root, test = pymr_legacy_fraction(bits);
        if (test < 1 - 0.0331 * (z * z) * (z * z) ||
            log(test) < 0.5 * z * z + centre * (1 - cube + log(cube)))
            return centre * cube;
    }
}

double pymr_legacy_standard_gamma(void *bits, double shape) {
    if (shape == 1)
        return pymr_legacy_standard_exponential(bits);
    return shape > 1 ? gamma_above_one(bits, shape) : shape != 0 ? gamma_below_one(bits, shape) : 0;
}

/* Jöhnk, 1964. Where both powers underflow, it works with their logarithms. */
static double beta_of_small_shapes(void *bits, double a, double b) {
    double u, v, first, total;
    do {
        u = pymr_legacy_fraction(bits);
        v = pymr_legacy_fraction(bits);
        first = pow(u, 1 / a);
        total = first + pow(v, 1 / b);
    } while (total > 1);
    if (total > 0)
        return first / total;
    double log_first = log(u) / a, log_second = log(v) / b;
    double greater = log_first > log_second ? log_first : log_second;
    return exp(log_first - greater - log(exp(log_first - greater) + exp(log_second - greater)));
}

double pymr_legacy_beta(void *bits, double a, double b) {
    if (a <= 1 && b <= 1)
        return beta_of_small_shapes(bits, a, b);
    double first = pymr_legacy_standard_gamma(bits, a);
    return first / (first + pymr_legacy_standard_gamma(bits, b));
}

double pymr_legacy_chisquare(void *bits, double freedom) {
    return 2 * pymr_legacy_standard_gamma(bits, freedom / 2);
}

double pymr_legacy_f(void *bits, double above, double below) {
    double numerator = pymr_legacy_chisquare(bits, above) * below;
    return numerator / (pymr_legacy_chisquare(bits, below) * above);
}

double pymr_legacy_standard_t(void *bits, double freedom) {
    double numerator = sqrt(freedom / 2) * pymr_legacy_standard_normal(bits);
    return numerator / sqrt(pymr_legacy_standard_gamma(bits, freedom / 2));
}

double pymr_legacy_standard_cauchy(void *bits) {
    double numerator = pymr_legacy_standard_normal(bits);
    return numerator / pymr_legacy_standard_normal(bits);
}

double pymr_legacy_pareto(void *bits, double shape) {
    return exp(pymr_legacy_standard_exponential(bits) / shape) - 1;
}

double pymr_legacy_weibull(void *bits, double shape) {
    return shape != 0 ? pow(pymr_legacy_standard_exponential(bits), 1 / shape) : 0;
}

double pymr_legacy_power(void *bits, double shape) {
    return pow(1 - exp(-pymr_legacy_standard_exponential(bits)), 1 / shape);
}

double pymr_legacy_rayleigh(void *bits, double mode) {
    return mode * sqrt(-2 * log1p(-pymr_legacy_fraction(bits)));
}
