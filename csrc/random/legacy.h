/* The distributions of RandomState that NumPy does not export, in the form of those that it does.
 * Their draws are frozen, so the order of each operation is NumPy's. Internal. */
#ifndef PYMR_LEGACY_H
#define PYMR_LEGACY_H

#include "distributions.h"

/* cdef: begin */

/* `bits` is a pymr_bit_generator, whose state is a pymr_generator. */
double pymr_legacy_standard_normal(void *bits);
double pymr_legacy_standard_gamma(void *bits, double shape);
double pymr_legacy_beta(void *bits, double a, double b);
double pymr_legacy_chisquare(void *bits, double freedom);
double pymr_legacy_f(void *bits, double above, double below);
double pymr_legacy_standard_t(void *bits, double freedom);
double pymr_legacy_standard_cauchy(void *bits);
double pymr_legacy_standard_exponential(void *bits);
double pymr_legacy_pareto(void *bits, double shape);
double pymr_legacy_weibull(void *bits, double shape);
double pymr_legacy_power(void *bits, double shape);
double pymr_legacy_rayleigh(void *bits, double mode);

int64_t pymr_legacy_geometric(void *bits, double p);
int64_t pymr_legacy_poisson(void *bits, double mean);
int64_t pymr_legacy_binomial(void *bits, double p, int64_t trials, void *unused);

/* NumPy's `random_loggam`, which must be set before a Poisson draw. */
extern double (*pymr_legacy_log_gamma)(double);

/* cdef: end */

PYMR_INLINE pymr_generator *pymr_legacy_generator(void *bits) {
    return ((pymr_bit_generator *)bits)->state;
}

PYMR_INLINE double pymr_legacy_fraction(void *bits) {
    return pymr_twister_double(pymr_legacy_generator(bits));
}

#endif
