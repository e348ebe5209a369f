/* NumPy's shuffle, choice, multinomial and dirichlet. */
#include <math.h>

#include "../runtime/heap.h"
#include "distributions.h"

/* How far from 1 probabilities may sum: for choice, the root of a double's precision. */
static const double CHOICE_TOLERANCE = 0x1p-26, MULTINOMIAL_TOLERANCE = 1e-12;
/* Below this, NumPy's division of the running totals might report an underflow. */
static const double LEAST_PROBABILITY = 1e-300;
/* Generator.dirichlet has another method for when every alpha is below this. */
static const double SMALL_ALPHA = 0.1;
/* Generator.choice shuffles a population over this size, if it takes over a fiftieth of it. */
enum { LARGE_POPULATION = 10000, LARGE_SHARE = 50 };

PYMR_INLINE void swap(char *first, char *second, int64_t size) {
    for (int64_t i = 0, step; i < size; i += step) {
        uint64_t words[2];
        if ((step = size - i < 8 ? 1 : 8) == 1) {
            char byte = first[i];
            first[i] = second[i];
            second[i] = byte;
            continue;
        }
        memcpy(&words[0], first + i, 8);
        memcpy(&words[1], second + i, 8);
        memcpy(first + i, &words[1], 8);
        memcpy(second + i, &words[0], 8);
    }
}

/* Finds partners for the items from `last` down, of which there are no fewer than draws, and gives
 * how many. It has no branch on a rejection, which would be hard to predict. */
static int64_t find_partners(const uint32_t *draws, int64_t count, uint32_t last,
                             uint32_t *partners) {
    uint32_t first = last;
    for (const uint32_t *end = draws + count; draws < end;) {
        uint32_t mask = (uint32_t)pymr_mask_over(last);
        while (draws < end && last > mask / 2) {
            uint32_t draw = partners[first - last] = *draws++ & mask;
            last -= draw <= last;
        }
    }
    return first - last;
}

int64_t pymr_numpy_shuffle(pymr_heap *heap, pymr_generator *generator, int64_t is_legacy,
                           char *items, int64_t count, int64_t stride, int64_t size) {
    (void)heap;
    uint32_t draws[PYMR_BLOCK_WORDS], partners[PYMR_BLOCK_WORDS];
    for (int64_t last = count - 1; last > 0 && count <= UINT32_MAX;) {
        int64_t drawn = last < PYMR_BLOCK_WORDS ? last : PYMR_BLOCK_WORDS;
        pymr_numpy_halves(generator, is_legacy, draws, drawn);
        int64_t found = find_partners(draws, drawn, (uint32_t)last, partners);
        for (int64_t i = 0; i < found; i++, last--)
            if (size == 8)
                swap(items + last * stride, items + partners[i] * stride, 8);
            else
                swap(items + last * stride, items + partners[i] * stride, size);
    }
    return count <= UINT32_MAX;
}

static int64_t up_to(pymr_generator *generator, int64_t most) {
    return (int64_t)pymr_numpy_integer(NULL, generator, false, (uint64_t)most).word;
}

/* The shuffle within Generator.choice, which scales its draws. It settles the last `count`. */
static void shuffle_tail(pymr_generator *generator, int64_t *items, int64_t size, int64_t count) {
    for (int64_t last = size - 1; last >= size - count; last--)
        swap((char *)&items[last], (char *)&items[up_to(generator, last)], 8);
}

/* Whether the number was absent from the table, which holds each as its complement. */
static bool add(int64_t *table, uint64_t mask, int64_t number) {
    uint64_t place = (uint64_t)number & mask;
    for (; table[place]; place = (place + 1) & mask)
        if (table[place] == ~number)
            return false;
    table[place] = ~number;
    return true;
}

static bool sample_as_floyd(pymr_heap *heap, pymr_generator *generator, int64_t population,
                            int64_t *out, int64_t count) {
    uint64_t mask = pymr_mask_over(2 * (uint64_t)count + 1);
    size_t bytes = (mask + 1) * sizeof(int64_t);
    int64_t *table = pymr_take(heap, bytes);
    if (!table)
        return false;
    memset(table, 0, bytes);
    for (int64_t i = 0, newest = population - count; i < count; i++, newest++)
        if (!add(table, mask, out[i] = up_to(generator, newest)))
            add(table, mask, out[i] = newest);
    pymr_give(heap, table, bytes);
    shuffle_tail(generator, out, count, count);
    return true;
}

int64_t pymr_numpy_sample(pymr_heap *heap, pymr_generator *generator, int64_t is_legacy,
                          int64_t population, int64_t *out, int64_t count) {
    if (count > population)
        return 0;
    if (!is_legacy && (population <= LARGE_POPULATION || count <= population / LARGE_SHARE))
        return sample_as_floyd(heap, generator, population, out, count);
    size_t bytes = (size_t)population * sizeof(int64_t);
    int64_t *all = population <= INT32_MAX ? pymr_take(heap, bytes) : NULL;
    if (!all)
        return 0;
    for (int64_t i = 0; i < population; i++)
        all[i] = i;
    if (is_legacy)
        pymr_numpy_shuffle(heap, generator, true, (char *)all, population, 8, 8);
    else
        shuffle_tail(generator, all, population, count);
    memcpy(out, is_legacy ? all : all + population - count, (size_t)count * sizeof(int64_t));
    pymr_give(heap, all, bytes);
    return 1;
}

static double kahan_sum(const double *terms, int64_t count) {
    double sum = 0, excess = 0;
    for (int64_t i = 0; i < count; i++) {
        double term = terms[i] - excess, next = sum + term;
        excess = (next - sum) - term;
        sum = next;
    }
    return sum;
}

/* `totals` may be `p`. */
static void accumulate(const double *p, double *totals, int64_t count) {
    double total = 0;
    for (int64_t i = 0; i < count; i++)
        totals[i] = total += p[i];
    for (int64_t i = 0; i < count; i++)
        totals[i] /= total;
}

/* The first of the totals that is over a new draw. The last is 1. */
PYMR_INLINE int64_t pick(pymr_generator *generator, bool is_legacy, const double *totals,
                         int64_t count) {
    double draw = pymr_numpy_fraction(generator, is_legacy);
    int64_t first = 0;
    for (; count > 1; count -= count / 2)
        first += (count / 2) & -(int64_t)(totals[first + count / 2 - 1] <= draw);
    return first;
}

/* Each round draws as many as are lacking, from those that earlier rounds have left. */
static void pick_distinct(pymr_generator *generator, bool is_legacy, double *left, double *totals,
                          int64_t population, int64_t *out, int64_t count) {
    for (int64_t found = 0; found < count;) {
        accumulate(left, totals, population);
        for (int64_t draws = count - found; draws; draws--) {
            out[found] = pick(generator, is_legacy, totals, population);
            double *chance = &left[out[found]];
            found += *chance > 0;
            *chance = 0;
        }
    }
}

int64_t pymr_numpy_choose(pymr_heap *heap, pymr_generator *generator, int64_t is_legacy,
                          int64_t population, int64_t *out, int64_t count, int64_t replace,
                          const double *p) {
    int64_t possible = 0, impossible = 0;
    for (int64_t i = 0; i < population; i++) {
        possible += p[i] >= LEAST_PROBABILITY;
        impossible += p[i] == 0;
    }
    if (possible + impossible < population || (!replace && possible < count) ||
        !(fabs(kahan_sum(p, population) - 1) <= CHOICE_TOLERANCE))
        return 0;
    size_t bytes = (size_t)population * sizeof(double), room = replace ? bytes : 2 * bytes;
    double *totals = pymr_take(heap, room);
    if (!totals)
        return 0;
    if (replace) {
        accumulate(p, totals, population);
        for (int64_t i = 0; i < count; i++)
            out[i] = pick(generator, is_legacy, totals, population);
    } else {
        double *left = memcpy(totals + population, p, bytes);
        pick_distinct(generator, is_legacy, left, totals, population, out, count);
    }
    pymr_give(heap, totals, room);
    return 1;
}

int64_t pymr_numpy_multinomial(pymr_heap *heap, pymr_generator *generator,
                               const pymr_distribution *binomial, int64_t trials, const double *p,
                               int64_t outcomes, int64_t *out, int64_t rows) {
    for (int64_t i = 0; i < outcomes; i++)
        if (!(p[i] >= 0 && p[i] <= 1))
            return 0;
    if (!outcomes || kahan_sum(p, outcomes - 1) > 1 + MULTINOMIAL_TOLERANCE)
        return 0;
    for (; rows; rows--, out += outcomes) {
        uint64_t left = (uint64_t)trials;
        double unspent = 1;
        memset(out, 0, (size_t)outcomes * sizeof *out);
        for (int64_t i = 0; i < outcomes - 1; unspent -= p[i++]) {
            double share = p[i] / unspent;
            /* Rounding may put the last share that is not 0 a little over 1. */
            if (!(share >= 0 && share <= 1 + MULTINOMIAL_TOLERANCE))
                return 0;
            out[i] =
                (int64_t)pymr_numpy_draw(heap, generator, binomial, left, pymr_bits_of(share), 0)
                    .word;
            if (!(left -= (uint64_t)out[i]))
                break;
        }
        out[outcomes - 1] = (int64_t)left;
    }
    return 1;
}

int64_t pymr_numpy_dirichlet(pymr_heap *heap, pymr_generator *generator,
                             const pymr_distribution *gamma, const double *alpha, int64_t outcomes,
                             double *out, int64_t rows) {
    bool is_usual = gamma->is_legacy;
    for (int64_t i = 0; i < outcomes; i++) {
        if (!(alpha[i] > 0 && isfinite(alpha[i])))
            return 0;
        is_usual |= alpha[i] >= SMALL_ALPHA;
    }
    for (; is_usual && rows; rows--, out += outcomes) {
        double total = 0;
        for (int64_t i = 0; i < outcomes; i++) {
            pymr_drawn drawn =
                pymr_numpy_draw(heap, generator, gamma, pymr_bits_of(alpha[i]), 0, 0);
            total += out[i] = pymr_real_of(drawn.word);
        }
        for (int64_t i = 0; i < outcomes; i++)
            out[i] *= 1 / total;
    }
    return is_usual;
}
