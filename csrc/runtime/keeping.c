/* Writes a result as kept.h describes it. */
#include <stdlib.h>

#include "../pages.h"
#include "dates.h"
#include "keeper.h"

/* Below the first depth, the contents of mutable objects are put off. Only tuples and frozensets
 * can reach the second. */
enum { DEPTH_TO_PUT_OFF = 32, MOST_DEPTH = 200, FIRST_BLOCK = 1 << 10, LARGEST_BLOCK = 1 << 20 };

static inline size_t words_of_text(pymr_str text) {
    return 1 + (pymr_size(text) + PYMR_WORD - 1) / PYMR_WORD;
}

/* It may write PYMR_SLACK bytes too many. */
static inline void write_text(uint64_t *words, pymr_shape_code code, pymr_str text) {
    *words = (uint32_t)text.span | (code == PYMR_SHAPE_BYTES ? PYMR_KEPT_AS_BYTES : 0);
    pymr_put((char *)(words + 1), text);
}

static bool put_text(keeper *keep, pymr_shape_code code, pymr_str text) {
    if (pymr_str_origin(text))
        return put_origin(keep, pymr_str_origin(text));
    uint64_t *words = put_head(keep, PYMR_KEPT_TEXT, 0, 0)
                          ? extend(keep, words_of_text(text) + PYMR_SLACK / PYMR_WORD)
                          : NULL;
    if (!words)
        return false;
    write_text(words, code, text);
    keep->heap->stream.count -= PYMR_SLACK / PYMR_WORD;
    return true;
}

static bool put_dated(keeper *keep, pymr_shape_code code, const char *words) {
    pymr_dated dated = pymr_dated_at(code, words);
    return put_head(keep, PYMR_KEPT_DATED, (int32_t)code, 0) &&
           put_bytes(keep, &dated, sizeof dated);
}

/* ---- Contents ---- */

static bool put_value(keeper *keep, pymr_value value, int depth);

static bool put_parts(keeper *keep, pymr_parts parts, int depth) {
    while (parts.left)
        if (!put_value(keep, pymr_next_part(&parts), depth))
            return false;
    return true;
}

static bool put_items(keeper *keep, const pymr_list *list, int depth) {
    const pymr_class *type = list->object.type;
    const pymr_slot *slot = type->slots;
    if (!put_word(keep, list->length))
        return false;
    if (type->code != PYMR_CLASS_TUPLE) {
        pymr_shape_code code = slot->count == 1 ? slot->variants->code : PYMR_SHAPE_OBJECT;
        if (code <= PYMR_SHAPE_BOOL && type->size == (code == PYMR_SHAPE_BOOL ? 1 : PYMR_WORD))
            return put_word(keep, code) &&
                   put_bytes(keep, list->items, (size_t)(list->length * type->size));
        if (!put_word(keep, PYMR_SHAPE_OBJECT))
            return false;
    }
    return put_parts(keep, (pymr_parts){list->length, list->items, NULL, slot, type->size, 0},
                     depth);
}

static bool put_key(keeper *keep, const pymr_table *table, const char *entry, int depth) {
    keep->keys_open++;
    bool is_written = put_value(keep, pymr_key(table, entry), depth);
    keep->keys_open--;
    return is_written;
}

static bool put_pairs(keeper *keep, const pymr_table *dict, int depth) {
    const pymr_slot *values = &dict->object.type->slots[1];
    bool is_written = put_word(keep, dict->length);
    for (int64_t number = 0; is_written && number < dict->used; number++) {
        const char *entry = pymr_entry(dict, number);
        if (pymr_word(entry))
            is_written = put_key(keep, dict, entry, depth) &&
                         put_value(keep, pymr_read(values, entry + values->offset), depth);
    }
    return is_written;
}

static bool put_members(keeper *keep, const pymr_table *set, int depth) {
    bool has_history = pymr_inner(set)->model || pymr_inner(set)->cloned;
    const pymr_model *model = has_history ? pymr_order_of(keep->heap, set) : NULL;
    size_t bytes = (size_t)(1 + set->length + pymr_plan_size(model)) * PYMR_WORD;
    int64_t *keys = pymr_take(keep->heap, bytes);
    if (!keys)
        return false;
    int64_t *slots = keys + set->length;
    pymr_set_recipe recipe;
    bool is_written = pymr_plan_set(keep->heap, set, &recipe, keys, slots) &&
                      put_word(keep, set->length) && put_bytes(keep, &recipe, sizeof recipe) &&
                      put_bytes(keep, slots, (size_t)recipe.stand_ins * PYMR_WORD);
    for (int64_t i = 0; is_written && i < set->length; i++)
        is_written = put_key(keep, set, pymr_entry(set, keys[i]), depth);
    pymr_give(keep->heap, keys, bytes);
    return is_written;
}

/* The place of an attribute in __dict__, with its slot's number below to break ties. */
static int64_t rank_of(const pymr_object *instance, int32_t number) {
    const pymr_slot *slot = &instance->type->slots[number];
    int32_t tag_word[2] = {0};
    if (slot->count)
        memcpy(tag_word, (const char *)instance + slot->offset, sizeof tag_word);
    return tag_word[0] ? (int64_t)(uint32_t)tag_word[1] << 31 | number : -1;
}

static bool put_attributes(keeper *keep, const pymr_object *instance, int depth) {
    const pymr_class *type = instance->type;
    size_t bytes = (size_t)(type->count + 1) * PYMR_WORD;
    int64_t *ranks = pymr_take(keep->heap, bytes), count = 0;
    if (!ranks)
        return false;
    for (int32_t number = 0; number < type->count; number++) {
        int64_t rank = rank_of(instance, number), at = count;
        if (rank < 0)
            continue;
        for (count++; at > 0 && ranks[at - 1] > rank; at--)
            ranks[at] = ranks[at - 1];
        ranks[at] = rank;
    }
    bool is_written = put_word(keep, count);
    for (int64_t i = 0; is_written && i < count; i++) {
        const pymr_slot *slot = &type->slots[ranks[i] & INT32_MAX];
        is_written = put_word(keep, slot->name) &&
                     put_value(keep, pymr_read(slot, (const char *)instance + slot->offset), depth);
    }
    pymr_give(keep->heap, ranks, bytes);
    return is_written;
}

static bool put_contents(keeper *keep, const pymr_object *object, int depth) {
    if (pymr_is_list(object->type))
        return put_items(keep, (const pymr_list *)object, depth);
    if (object->type->code == PYMR_CLASS_INSTANCE)
        return put_attributes(keep, object, depth);
    if (object->type->code == PYMR_CLASS_DICT)
        return put_pairs(keep, (const pymr_table *)object, depth);
    return put_members(keep, (const pymr_table *)object, depth);
}

/* ---- Values ---- */

static bool is_immutable(const pymr_class *type) {
    return type->code == PYMR_CLASS_TUPLE || type->code == PYMR_CLASS_FROZENSET;
}

static bool is_hashed_by_fields(const pymr_class *type) {
    return type->code == PYMR_CLASS_INSTANCE && type->is_hashable &&
           type->compared != PYMR_BY_IDENTITY;
}

static bool put_shared(keeper *keep, const pymr_object *object) {
    pymr_kept_head *head = head_of(keep, object);
    if (head->is_open && is_immutable(object->type))
        return false;
    keep->has_incomplete_hashables |= head->is_open && is_hashed_by_fields(object->type);
    return put_again(keep, object);
}

static bool put_object(keeper *keep, pymr_object *object, int depth) {
    static const pymr_kept_code codes[] = {
        [PYMR_CLASS_LIST] = PYMR_KEPT_LIST,        [PYMR_CLASS_TUPLE] = PYMR_KEPT_TUPLE,
        [PYMR_CLASS_DEQUE] = PYMR_KEPT_DEQUE,      [PYMR_CLASS_DICT] = PYMR_KEPT_DICT,
        [PYMR_CLASS_SET] = PYMR_KEPT_SET,          [PYMR_CLASS_FROZENSET] = PYMR_KEPT_FROZENSET,
        [PYMR_CLASS_INSTANCE] = PYMR_KEPT_INSTANCE};
    if (!object || pymr_is_copy(object))
        return object && put_origin(keep, object->origin);
    const pymr_class *type = object->type;
    keep->has_objects_in_keys |= keep->keys_open > 0;
    if (object->origin)
        return put_shared(keep, object);

    if (!remember(keep, object) || !put_head(keep, codes[type->code], type->constant, 0) ||
        (type->code == PYMR_CLASS_DEQUE && !put_word(keep, ((pymr_list *)object)->maxlen)) ||
        (type->code == PYMR_CLASS_DICT && !put_word(keep, type->factory)))
        return false;
    if (depth > DEPTH_TO_PUT_OFF && !is_immutable(type)) {
        head_of(keep, object)->is_put_off = true;
        head_of(keep, object)->shared = ++keep->shared;
        keep->has_incomplete_hashables |= is_hashed_by_fields(type);
        return true;
    }
    head_of(keep, object)->is_open = true;
    bool is_written = put_contents(keep, object, depth + 1);
    head_of(keep, object)->is_open = false;
    return is_written;
}

static bool put_value(keeper *keep, pymr_value value, int depth) {
    const pymr_shape *shape = value.shape;
    if (!shape || depth > MOST_DEPTH)
        return false;
    switch (shape->code) {
    case PYMR_SHAPE_INT:
    case PYMR_SHAPE_UNSIGNED:
    case PYMR_SHAPE_FLOAT:
        return put_head(keep, (pymr_kept_code)shape->code, 0, 0) &&
               put_bytes(keep, value.words, PYMR_WORD);
    case PYMR_SHAPE_BOOL:
        return put_head(keep, PYMR_KEPT_BOOL, 0, 0) && put_bytes(keep, value.words, 1);
    case PYMR_SHAPE_COMPLEX:
        return put_head(keep, PYMR_KEPT_COMPLEX, 0, 0) &&
               put_bytes(keep, value.words, 2 * PYMR_WORD);
    case PYMR_SHAPE_NUMPY:
        return put_head(keep, PYMR_KEPT_NUMPY, shape->constant, 0) &&
               put_value(keep, (pymr_value){shape->parts, value.words}, depth);
    case PYMR_SHAPE_CONSTANT:
        return put_head(keep, PYMR_KEPT_CONSTANT, shape->constant, 0);
    case PYMR_SHAPE_SYMBOL:
        return put_origin(keep, ((const pymr_symbol *)pymr_pointer(value.words))->origin);
    case PYMR_SHAPE_STR:
    case PYMR_SHAPE_BYTES:
        return put_text(keep, shape->code, pymr_str_at(value.words));
    case PYMR_SHAPE_OPAQUE:
        return put_origin(keep, pymr_pointer(value.words));
    case PYMR_SHAPE_TUPLE:
        return put_head(keep, PYMR_KEPT_TUPLE, shape->constant, 0) &&
               put_word(keep, shape->count) && put_parts(keep, pymr_parts_of(value), depth + 1);
    case PYMR_SHAPE_OBJECT:
        return put_object(keep, pymr_pointer(value.words), depth);
    case PYMR_SHAPE_ARRAY:
    case PYMR_SHAPE_VIEW:
        return pymr_put_array(keep, value);
    default:
        return pymr_is_dated(shape->code) && put_dated(keep, shape->code, value.words);
    }
}

static bool put_result(keeper *keep, pymr_value value) {
    if (!put_word(keep, 0) || !put_value(keep, value, 0))
        return false;
    const pymr_vector *written = &keep->heap->marked;
    for (size_t i = 0; i < written->count; i++) {
        const pymr_object *object = ((pymr_object **)written->items)[i];
        pymr_kept_head head = *head_of(keep, object);
        if (head.is_put_off && !(put_head(keep, PYMR_KEPT_FILL, 0, head.shared) &&
                                 put_word(keep, head.code) && put_contents(keep, object, 0)))
            return false;
    }
    *(uint64_t *)keep->heap->stream.items = keep->shared;
    return put_head(keep, PYMR_KEPT_END, 0, 0) &&
           (keep->heap->views.count < 2 || pymr_are_views_distinct(keep->heap)) &&
           !(keep->has_objects_in_keys && keep->has_incomplete_hashables);
}

/* ---- Memory that outlives the item ---- */

pymr_kept *pymr_block_new(size_t bytes) {
    size_t size = bytes / PYMR_WORD + 1;
    pymr_kept *block =
        bytes < SIZE_MAX / 2 ? pymr_allocate(sizeof *block + size * PYMR_WORD) : NULL;
    if (block)
        *block = (pymr_kept){NULL, size, size, 1};
    return block;
}

void pymr_block_release(pymr_kept *block) {
    if (!__atomic_sub_fetch(&block->holders, 1, __ATOMIC_ACQ_REL))
        free(block);
}

/* PYMR_SLACK bytes after the words may be used too, until more room is taken. */
static inline uint64_t *room_for(pymr_kept **kept, size_t count) {
    pymr_kept *block = *kept;
    if (!block || count > block->size - block->used) {
        size_t size = block ? 2 * block->size : FIRST_BLOCK / PYMR_WORD;
        size = size < LARGEST_BLOCK / PYMR_WORD ? size : LARGEST_BLOCK / PYMR_WORD;
        size = size > count ? size : count;
        if (!(block = malloc(sizeof *block + size * PYMR_WORD + PYMR_SLACK)))
            return NULL;
        *block = (pymr_kept){*kept, size, 0, 1};
        *kept = block;
    }
    block->used += count;
    return block->words + block->used - count;
}

static int64_t keep_lone_text(pymr_heap *heap, pymr_shape_code code, pymr_str text) {
    if (pymr_str_origin(text))
        return (intptr_t)pymr_str_origin(text) + 1;
    uint64_t *words = room_for(&heap->kept, words_of_text(text));
    if (words) {
        write_text(words, code, text);
        *words |= PYMR_LONE_TEXT;
    }
    return (intptr_t)words;
}

int64_t pymr_keep(pymr_heap *heap, const pymr_shape *shape, const void *words) {
    if (shape->code == PYMR_SHAPE_STR || shape->code == PYMR_SHAPE_BYTES)
        return keep_lone_text(heap, shape->code, pymr_str_at(words));
    keeper keep = {.heap = heap};
    heap->stream.count = heap->views.count = heap->last_kept = 0;
    bool is_written = put_result(&keep, (pymr_value){shape, words});
    while (heap->marked.count)
        ((pymr_object **)heap->marked.items)[--heap->marked.count]->origin = NULL;
    heap->last_kept += heap->stream.count * PYMR_WORD;
    uint64_t *room = is_written ? room_for(&heap->kept, heap->stream.count) : NULL;
    return room ? (intptr_t)memcpy(room, heap->stream.items, heap->stream.count * PYMR_WORD) : 0;
}

void pymr_hand_over(pymr_heap *heap, pymr_kept **owner) {
    for (pymr_kept *block; heap && (block = heap->kept);) {
        heap->kept = block->older;
        block->older = __atomic_exchange_n(owner, block, __ATOMIC_RELAXED);
    }
}

size_t pymr_kept_size(const pymr_kept *kept) {
    size_t words = 0;
    for (; kept; kept = kept->older)
        words += kept->used;
    return words * PYMR_WORD;
}

void pymr_kept_free(pymr_kept **kept) {
    for (pymr_kept *block; (block = *kept); pymr_block_release(block))
        *kept = block->older;
}
