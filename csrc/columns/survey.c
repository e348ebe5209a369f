/* Lets the core's totals, which know one type of number, serve values of several. */
#include "codebook.h"

#define EXACT_IN_DOUBLE (INT64_C(1) << 53)

bool pymr_survey(const uint32_t *groups, const uint64_t *words, const uint8_t *tags, size_t n,
                 double *doubles, pymr_witnesses *found) {
    bool is_exact = true;
    for (size_t row = 0; row < n; row++) {
        /* With masks, since the types come in no order that a branch could predict. */
        uint64_t is_float = -(uint64_t)(tags[row] == PYMR_PACKED_FLOAT);
        uint64_t whole = words[row] & ~is_float & -(uint64_t)(tags[row] != PYMR_PACKED_NONE), bits;
        is_exact &= whole + (EXACT_IN_DOUBLE - 1) < 2 * EXACT_IN_DOUBLE - 1;
        double value = (double)(int64_t)whole;
        memcpy(&bits, &value, sizeof bits);
        bits |= words[row] & is_float;
        memcpy(&value, &bits, sizeof value);
        doubles[row] = value;

        pymr_witnesses *group = &found[groups[row]];
        uint32_t place = (uint32_t)row + 1;
        if (!group->low_row || (!(value >= group->low) && !__builtin_isnan(group->low)))
            group->low = value, group->low_row = place;
        if (!group->high_row || (!(value <= group->high) && !__builtin_isnan(group->high)))
            group->high = value, group->high_row = place;
        group->float_row ^= (group->float_row ^ place) & (uint32_t)is_float;
    }
    return is_exact;
}
