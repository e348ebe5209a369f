/* Python's == and <, between values of any two shapes. */
#include <math.h>

#include "dates.h"
#include "tables.h"

/* Sets whose keys are laid out differently are compared pair by pair, up to this length. */
enum { MOST_PAIRED = 256, MOST_KEY_BYTES = 512 };

/* Values of different families are never equal. */
typedef enum {
    NUMBER,
    STRING,
    BYTES,
    TUPLE,
    LIST,
    DEQUE,
    DATED,
    COMPLEX, /* From here on there is no order. A complex may equal a number. */
    MEMBER,
    CONSTANT,
    SET,
    DICT,
    INSTANCE,
    UNKNOWN
} family;

#define RELATE(left, right) ((pymr_relation)(PYMR_EQUAL + ((left) > (right)) - ((left) < (right))))

static family family_of_object(const pymr_object *object) {
    static const family families[] = {
        [PYMR_CLASS_LIST] = LIST,         [PYMR_CLASS_TUPLE] = TUPLE,
        [PYMR_CLASS_DEQUE] = DEQUE,       [PYMR_CLASS_DICT] = DICT,
        [PYMR_CLASS_SET] = SET,           [PYMR_CLASS_FROZENSET] = SET,
        [PYMR_CLASS_INSTANCE] = INSTANCE, [PYMR_CLASS_BUFFER] = UNKNOWN};
    if (!object)
        return UNKNOWN;
    family found = families[object->type->code];
    return found == INSTANCE && object->type->compared == PYMR_BY_USER_CODE ? UNKNOWN : found;
}

static inline family family_of(pymr_value value) {
    if (!value.shape)
        return UNKNOWN;
    switch (value.shape->code) {
    case PYMR_SHAPE_COMPLEX:
        return COMPLEX;
    case PYMR_SHAPE_CONSTANT:
        return value.shape->is_int ? NUMBER : CONSTANT;
    case PYMR_SHAPE_SYMBOL:
        return MEMBER;
    case PYMR_SHAPE_STR:
        return STRING;
    case PYMR_SHAPE_BYTES:
        return BYTES;
    case PYMR_SHAPE_TUPLE:
        return TUPLE;
    case PYMR_SHAPE_OBJECT:
        return family_of_object(pymr_pointer(value.words));
    case PYMR_SHAPE_OPAQUE:
    case PYMR_SHAPE_ARRAY:
    case PYMR_SHAPE_VIEW:
    case PYMR_SHAPE_HIDDEN:
        return UNKNOWN;
    default:
        return pymr_is_dated(value.shape->code) ? DATED : NUMBER;
    }
}

/* ---- Numbers ---- */

/* Exactly `rounded + error`. */
typedef struct {
    double rounded;
    int64_t error;
    bool may_be_float32;
} number;

static number number_of(pymr_value value) {
    static const pymr_shape plain = {.code = PYMR_SHAPE_INT};
    if (value.shape->is_int)
        value = (pymr_value){&plain, (const char *)&value.shape->value};
    bool is_numpy = value.shape->code == PYMR_SHAPE_NUMPY;
    pymr_shape_code code = is_numpy ? value.shape->parts->code : value.shape->code;
    if (code == PYMR_SHAPE_BOOL)
        return (number){*value.words != 0, 0, false};
    uint64_t word = pymr_word(value.words);
    if (code == PYMR_SHAPE_FLOAT || code == PYMR_SHAPE_COMPLEX) {
        double real = pymr_double(value.words);
        return (number){real, 0, is_numpy && (float)real == real};
    }
    if (code == PYMR_SHAPE_INT && word >> 63) {
        double rounded = (double)(int64_t)word;
        return (number){rounded, (int64_t)word - (int64_t)rounded, false};
    }
    double rounded = (double)word;
    return (number){rounded, (int64_t)(word - (rounded < 0x1p64 ? (uint64_t)rounded : 0)), false};
}

static int32_t numpy_class(pymr_value value) {
    return value.shape->code == PYMR_SHAPE_NUMPY ? value.shape->constant : -1;
}

/* NumPy rounds two numbers to one type, and may warn of an overflow as it does. */
static bool rounding_matters(number left, number right) {
    if (!left.may_be_float32 && !right.may_be_float32)
        return left.rounded == right.rounded;
    float first = (float)left.rounded, second = (float)right.rounded;
    return first == second || !isinf(first) != !isinf(left.rounded) ||
           !isinf(second) != !isinf(right.rounded);
}

static pymr_relation compare_numbers(pymr_value left, pymr_value right) {
    number first = number_of(left), second = number_of(right);
    if (isnan(first.rounded) || isnan(second.rounded))
        return PYMR_IN_DOUBT;
    pymr_relation relation = first.rounded == second.rounded
                                 ? RELATE(first.error, second.error)
                                 : RELATE(first.rounded, second.rounded);
    if (relation != PYMR_EQUAL && numpy_class(left) != numpy_class(right) &&
        rounding_matters(first, second))
        return PYMR_IN_DOUBT;
    return relation;
}

static double imaginary_part(pymr_value value) {
    return value.shape->code == PYMR_SHAPE_COMPLEX ? pymr_double(value.words + PYMR_WORD) : 0;
}

static pymr_relation compare_complex(pymr_value left, pymr_value right) {
    pymr_relation real = compare_numbers(left, right);
    double first = imaginary_part(left), second = imaginary_part(right);
    if (real == PYMR_IN_DOUBT || isnan(first) || isnan(second))
        return PYMR_IN_DOUBT;
    return real == PYMR_EQUAL && first == second ? PYMR_EQUAL : PYMR_UNEQUAL;
}

static pymr_relation compare_dated(pymr_value left, pymr_value right, bool is_sorting) {
    pymr_shape_code code = left.shape->code;
    if (code != right.shape->code)
        return PYMR_UNEQUAL;
    pymr_dated first = pymr_dated_at(code, left.words), second = pymr_dated_at(code, right.words);
    if (pymr_is_aware(first.zone) != pymr_is_aware(second.zone))
        return PYMR_UNEQUAL;
    pymr_relation relation = RELATE(pymr_instant(first), pymr_instant(second));
    if (code != PYMR_SHAPE_TIMEZONE)
        return relation;
    return is_sorting ? PYMR_IN_DOUBT : relation == PYMR_EQUAL ? relation : PYMR_UNEQUAL;
}

/* ---- Sets ---- */

static bool have_one_layout(const pymr_shape *left, const pymr_shape *right) {
    if (left->code != right->code)
        return false;
    if (left->code == PYMR_SHAPE_OBJECT)
        return left->type == right->type;
    if (left->code == PYMR_SHAPE_CONSTANT || left->code == PYMR_SHAPE_NUMPY)
        return left->constant == right->constant;
    if (left->code != PYMR_SHAPE_TUPLE)
        return left->code != PYMR_SHAPE_SYMBOL || left->constant == right->constant;
    bool same = left->count == right->count;
    for (int32_t i = 0; same && i < left->count; i++)
        same = have_one_layout(&left->parts[i], &right->parts[i]);
    return same;
}

static int64_t find_member(const pymr_table *set, pymr_value key, int depth) {
    if (!key.shape || pymr_inner(set)->is_unsearchable)
        return PYMR_CANNOT_TELL;
    if (!set->object.type->has_plain_keys)
        return pymr_table_find_value(set, key, depth);
    const pymr_slot *slot = set->object.type->slots;
    for (int32_t i = 0; slot->size <= MOST_KEY_BYTES && i < slot->count; i++)
        if (have_one_layout(key.shape, &slot->variants[i])) {
            char words[MOST_KEY_BYTES];
            pymr_spell_key(slot, (pymr_value){&slot->variants[i], key.words}, words);
            return pymr_table_find(NULL, set, words);
        }
    if (set->length > MOST_PAIRED)
        return PYMR_CANNOT_TELL;
    for (int64_t i = 0; i < set->used; i++) {
        const char *entry = pymr_entry(set, i);
        pymr_relation relation =
            pymr_word(entry) ? pymr_compare(pymr_key(set, entry), key, depth) : PYMR_UNEQUAL;
        if (relation == PYMR_EQUAL || relation == PYMR_IN_DOUBT)
            return relation == PYMR_EQUAL ? (intptr_t)entry : PYMR_CANNOT_TELL;
    }
    return PYMR_ABSENT;
}

static pymr_relation compare_sets(const pymr_table *left, const pymr_table *right, int depth) {
    if (left->length != right->length)
        return PYMR_UNEQUAL;
    for (int64_t i = 0; i < left->used; i++) {
        const char *entry = pymr_entry(left, i);
        if (!pymr_word(entry))
            continue;
        int64_t found = find_member(right, pymr_key(left, entry), depth + 1);
        if (found == PYMR_ABSENT || found == PYMR_CANNOT_TELL)
            return found == PYMR_ABSENT ? PYMR_UNEQUAL : PYMR_IN_DOUBT;
    }
    return PYMR_EQUAL;
}

/* ---- Any values ---- */

static pymr_relation relate_any(pymr_value left, pymr_value right, int depth, bool is_sorting);

PYMR_INLINE pymr_relation relate(pymr_value left, pymr_value right, int depth, bool is_sorting) {
    if (left.shape && right.shape && left.shape->code == PYMR_SHAPE_INT &&
        right.shape->code == PYMR_SHAPE_INT)
        return RELATE((int64_t)pymr_word(left.words), (int64_t)pymr_word(right.words));
    return relate_any(left, right, depth, is_sorting);
}

static pymr_relation compare_parts(pymr_value left, pymr_value right, int depth, bool is_sorting) {
    pymr_parts first = pymr_parts_of(left), second = pymr_parts_of(right);
    if (pymr_are_ints(first) && pymr_are_ints(second))
        for (; first.left && second.left; first.left--, second.left--) {
            int64_t ours = (int64_t)pymr_word(first.at), theirs = (int64_t)pymr_word(second.at);
            if (ours != theirs)
                return RELATE(ours, theirs);
            first.at += PYMR_WORD;
            second.at += PYMR_WORD;
        }
    while (first.left && second.left) {
        pymr_relation relation =
            relate(pymr_next_part(&first), pymr_next_part(&second), depth + 1, is_sorting);
        if (relation != PYMR_EQUAL)
            return relation;
    }
    return RELATE(first.left, second.left);
}

static pymr_relation compare_instances(pymr_value left, pymr_value right, int depth) {
    const pymr_object *first = pymr_pointer(left.words), *second = pymr_pointer(right.words);
    if (first->type->compared == PYMR_BY_IDENTITY ||
        first->type->constant != second->type->constant)
        return PYMR_UNEQUAL;
    pymr_relation fields = compare_parts(left, right, depth, false);
    return fields == PYMR_LESS || fields == PYMR_GREATER ? PYMR_UNEQUAL : fields;
}

static pymr_relation compare_strangers(pymr_value left, pymr_value right) {
    /* A NumPy scalar compares itself with each item of a sequence. */
    return numpy_class(left) >= 0 || numpy_class(right) >= 0 ? PYMR_IN_DOUBT : PYMR_UNEQUAL;
}

static pymr_relation relate_any(pymr_value left, pymr_value right, int depth, bool is_sorting) {
    family first = family_of(left), second = family_of(right);
    if (first == UNKNOWN || second == UNKNOWN || depth > PYMR_MOST_NESTING)
        return PYMR_IN_DOUBT;
    if ((first == COMPLEX && (second == COMPLEX || second == NUMBER)) ||
        (first == NUMBER && second == COMPLEX))
        /* A sort could skip one that equals an int, where Python meets it beside another int. */
        return is_sorting ? PYMR_IN_DOUBT : compare_complex(left, right);
    if (first != second)
        return compare_strangers(left, right);
    if (left.shape->code == PYMR_SHAPE_OBJECT && right.shape->code == PYMR_SHAPE_OBJECT &&
        pymr_identity(pymr_pointer(left.words)) == pymr_identity(pymr_pointer(right.words)))
        return PYMR_EQUAL;
    switch (first) {
    case NUMBER:
        return compare_numbers(left, right);
    case STRING:
    case BYTES:
        return (pymr_relation)(PYMR_EQUAL + pymr_str_order(NULL, pymr_str_at(left.words),
                                                           pymr_str_at(right.words)));
    case DATED:
        return compare_dated(left, right, is_sorting);
    case MEMBER:
        return pymr_word(left.words) == pymr_word(right.words) ? PYMR_EQUAL : PYMR_UNEQUAL;
    case CONSTANT:
        return left.shape->constant == right.shape->constant ? PYMR_EQUAL : PYMR_UNEQUAL;
    case SET:
        return compare_sets(pymr_pointer(left.words), pymr_pointer(right.words), depth);
    case INSTANCE:
        return compare_instances(left, right, depth);
    case DICT:
        return PYMR_IN_DOUBT;
    default:
        return compare_parts(left, right, depth, is_sorting);
    }
}

pymr_relation pymr_compare(pymr_value left, pymr_value right, int depth) {
    return relate(left, right, depth, false);
}

pymr_relation pymr_compare_to_sort(pymr_value left, pymr_value right) {
    if (family_of(left) >= COMPLEX || family_of(right) >= COMPLEX)
        return PYMR_IN_DOUBT;
    return relate(left, right, 0, true);
}
