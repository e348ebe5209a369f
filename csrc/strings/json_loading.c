/* Documents, and the values that are built from them.
 *
 * A document is a list of objects, which is how the collector finds them. The first is a buffer
 * with a copy of the text and then the index. The rest are what has been built, so that reading a
 * value again gives the same object. All that is inside a built container is built too.
 */
#include "../runtime/tables.h"
#include "json.h"
#include "parsing.h"

/* A dict whose search would take more steps is built, and so is hashed. */
enum { MOST_STEPS = 128, MOST_COUNTED = 24, USUAL_BYTES_TO_A_TOKEN = 8, LARGEST_KEY = 256 };
/* The parts of `types`. */
enum { DICT, LIST, NONE };

typedef struct {
    const pymr_shape *types;
    uint64_t found[3]; /* the latest value that was read */
    pymr_json_token tokens[];
} json_index;

typedef struct {
    pymr_heap *heap;
    pymr_list *objects;
    pymr_str text;
    json_index *index;
} document;

static const pymr_shape any_object = {PYMR_SHAPE_OBJECT, .words = 1, .tag = 1};
static const pymr_shape any_str = {PYMR_SHAPE_STR, .words = 2, .tag = 1};
static const pymr_slot object_slot = {
    .size = PYMR_WORD, .has_objects = 1, .count = 1, .variants = &any_object};
static const pymr_class document_class = {PYMR_CLASS_LIST, .size = PYMR_WORD, .count = 1,
                                          .slots = &object_slot};

PYMR_INLINE size_t index_offset(size_t text_size) {
    return (text_size / PYMR_WORD + 1) * PYMR_WORD;
}

PYMR_INLINE void *object_at(const pymr_list *objects, size_t number) {
    return pymr_pointer(objects->items + number * PYMR_WORD);
}

PYMR_INLINE document opened(pymr_heap *heap, pymr_object *owner) {
    pymr_buffer *buffer = object_at((pymr_list *)owner, 0);
    pymr_str text = {buffer, buffer->whole};
    void *index = pymr_room(buffer) + index_offset(pymr_size(text));
    return (document){heap, (pymr_list *)owner, text, index};
}

PYMR_INLINE bool hold(pymr_heap *heap, pymr_list *objects, const void *object) {
    if (!object || (objects->length == objects->capacity &&
                    !pymr_list_reserve(heap, objects, objects->length + 1)))
        return false;
    memcpy(objects->items + objects->length++ * PYMR_WORD, &object, PYMR_WORD);
    return true;
}

static bool remember(const document *doc, pymr_json_token *token, const void *object) {
    token->built = (uint32_t)doc->objects->length & 0x1FFFFFFF;
    return hold(doc->heap, doc->objects, object);
}

PYMR_INLINE pymr_str string_at(const document *doc, pymr_json_extent extent) {
    size_t size = extent.size & ~PYMR_JSON_ESCAPED;
    pymr_str text = pymr_view(doc->text, extent.start, extent.start + size);
    return extent.size & PYMR_JSON_ESCAPED ? pymr_json_unescape(doc->heap, text) : text;
}

/* ---- Values ---- */

/* Writes the tag, if the slot has one. Gives where the words go, or NULL if there is no such
 * variant. `model` is needed only for a container or a constant. */
PYMR_INLINE char *start_value(const pymr_slot *slot, char *at, pymr_shape_code code,
                              const pymr_shape *model) {
    for (const pymr_shape *each = slot->variants; each < slot->variants + slot->count; each++) {
        if (each->code != code ||
            (model && (each->type != model->type || each->constant != model->constant)))
            continue;
        if (!slot->is_tagged)
            return at;
        return (char *)memcpy(at, (int32_t[]){each->tag, 0}, PYMR_WORD) + PYMR_WORD;
    }
    return NULL;
}

PYMR_INLINE bool put(char *words, const void *value, size_t size) {
    return words && memcpy(words, value, size);
}

static pymr_object *build(const document *doc, uint32_t place);

PYMR_INLINE bool put_string(const document *doc, pymr_json_token *token, char *words) {
    pymr_str text;
    if (token->built) {
        text = (pymr_str){object_at(doc->objects, token->built), token->unescaped};
    } else if ((text = string_at(doc, token->text)).buffer != doc->text.buffer) {
        if (!remember(doc, token, text.buffer))
            return false;
        token->unescaped = (uint32_t)text.span;
    }
    return put(words, &text, sizeof text);
}

PYMR_INLINE bool put_value(const document *doc, uint32_t place, const pymr_slot *slot, char *at) {
    pymr_json_token *token = &doc->index->tokens[place];
    const pymr_shape *types = doc->index->types->parts;
    switch (token->kind) {
    case PYMR_JSON_STR:
        return put_string(doc, token, start_value(slot, at, PYMR_SHAPE_STR, NULL));
    case PYMR_JSON_INT: {
        int64_t number = pymr_str_to_int(doc->heap, string_at(doc, token->text), 10);
        return number != INT64_MIN + PYMR_UNDECIDED &&
               put(start_value(slot, at, PYMR_SHAPE_INT, NULL), &number, sizeof number);
    }
    case PYMR_JSON_FLOAT: {
        const char *start = pymr_bytes(doc->text) + token->text.start;
        double number;
        return pymr_parse_float(start, start + token->text.size, &number) == PYMR_PARSED &&
               put(start_value(slot, at, PYMR_SHAPE_FLOAT, NULL), &number, sizeof number);
    }
    case PYMR_JSON_FALSE:
    case PYMR_JSON_TRUE:
        return put(start_value(slot, at, PYMR_SHAPE_BOOL, NULL),
                   &(bool){token->kind == PYMR_JSON_TRUE}, 1);
    case PYMR_JSON_NULL:
        return start_value(slot, at, PYMR_SHAPE_CONSTANT, &types[NONE]);
    default: {
        const pymr_shape *model = &types[token->kind == PYMR_JSON_DICT ? DICT : LIST];
        pymr_object *object = build(doc, place);
        return object && put(start_value(slot, at, PYMR_SHAPE_OBJECT, model), &object, PYMR_WORD);
    }
    }
}

/* ---- Containers ---- */

PYMR_INLINE uint32_t place_after(const document *doc, uint32_t place) {
    const pymr_json_token *token = &doc->index->tokens[place];
    return token->kind <= PYMR_JSON_LIST ? token->members.end : place + 1;
}

static bool append(const document *doc, pymr_list *list, uint32_t place) {
    const pymr_class *type = list->object.type;
    if (list->length == list->capacity && !pymr_list_reserve(doc->heap, list, list->length + 1))
        return false;
    return put_value(doc, place, type->slots, list->items + list->length++ * type->size);
}

static int64_t entry_for(pymr_heap *heap, pymr_table *table, pymr_str key) {
    const pymr_slot *keys = table->object.type->slots;
    if (!keys->is_tagged)
        return pymr_table_add_str(heap, table, key);
    uint64_t words[LARGEST_KEY / PYMR_WORD] = {0};
    bool is_spelt = keys->size <= LARGEST_KEY &&
                    put(start_value(keys, (char *)words, PYMR_SHAPE_STR, NULL), &key, sizeof key);
    return is_spelt ? pymr_table_add(heap, table, words) : PYMR_CANNOT_TELL;
}

static bool insert(const document *doc, pymr_table *table, uint32_t place) {
    const pymr_slot *values = &table->object.type->slots[1];
    pymr_str key = string_at(doc, doc->index->tokens[place].key);
    char *entry = key.buffer ? (char *)entry_for(doc->heap, table, key) : NULL;
    return entry && put_value(doc, place, values, entry + values->offset);
}

static pymr_object *build(const document *doc, uint32_t place) {
    pymr_json_token *token = &doc->index->tokens[place];
    if (token->built)
        return object_at(doc->objects, token->built);
    bool is_a_dict = token->kind == PYMR_JSON_DICT;
    pymr_object *object =
        pymr_new(doc->heap, doc->index->types->parts[is_a_dict ? DICT : LIST].type);
    if (!remember(doc, token, object))
        return NULL;
    for (uint32_t member = place + 1; member < token->members.end;
         member = place_after(doc, member))
        if (!(is_a_dict ? insert(doc, (pymr_table *)object, member)
                        : append(doc, (pymr_list *)object, member)))
            return NULL;
    return object;
}

int64_t pymr_json_build(pymr_heap *heap, pymr_object *owner, int64_t place) {
    if (!place)
        return (intptr_t)owner;
    document doc = opened(heap, owner);
    return (intptr_t)build(&doc, (uint32_t)place);
}

/* ---- Reading ---- */

/* Or -1, unless the keys are few and plainly all different. */
static int64_t count_keys(const document *doc, uint32_t place) {
    const pymr_json_token *tokens = doc->index->tokens;
    uint64_t digests[MOST_COUNTED];
    int64_t count = 0;
    for (uint32_t member = tokens[place].members.last; member; member = tokens[member].previous) {
        if (count == MOST_COUNTED || tokens[member].key.size > PYMR_SLACK)
            return -1;
        digests[count] = pymr_digest_bytes(string_at(doc, tokens[member].key));
        for (int64_t earlier = 0; earlier < count; earlier++)
            if (digests[earlier] == digests[count])
                return -1;
        count++;
    }
    return count;
}

int64_t pymr_json_count(pymr_heap *heap, pymr_object *owner, int64_t place) {
    if (place) {
        document doc = opened(heap, owner);
        int64_t count = doc.index->tokens[place].built ? -1 : count_keys(&doc, (uint32_t)place);
        if (count >= 0)
            return count + 1;
    }
    const pymr_table *table = (pymr_table *)pymr_json_build(heap, owner, place);
    return table ? table->length + 1 : PYMR_CANNOT_TELL;
}

PYMR_INLINE int64_t found_at(const document *doc, uint32_t place) {
    const pymr_shape *dict = &doc->index->types->parts[DICT];
    const pymr_slot *values = &dict->type->slots[1];
    char *found = (char *)doc->index->found;
    if (doc->index->tokens[place].kind != PYMR_JSON_DICT)
        return put_value(doc, place, values, found) ? (intptr_t)found : PYMR_CANNOT_TELL;
    put(start_value(values, found, PYMR_SHAPE_OBJECT, dict), &doc->objects, PYMR_WORD);
    memcpy(found + sizeof place, &place, sizeof place);
    return (intptr_t)found;
}

static int64_t find_in_table(pymr_heap *heap, const pymr_table *table, pymr_str key) {
    if (!table)
        return PYMR_CANNOT_TELL;
    const pymr_slot *slots = table->object.type->slots;
    int64_t entry = slots->is_tagged
                        ? pymr_table_find_value(table, (pymr_value){&any_str, (char *)&key}, 0)
                        : pymr_table_find_str(heap, table, key);
    return entry > PYMR_ABSENT ? entry + slots[1].offset : entry;
}

int64_t pymr_json_find(pymr_heap *heap, pymr_object *owner, int64_t place, pymr_str key) {
    if (!place)
        return find_in_table(heap, (pymr_table *)owner, key);
    document doc = opened(heap, owner);
    const pymr_json_token *tokens = doc.index->tokens;
    const char *text = pymr_bytes(doc.text), *wanted = pymr_bytes(key);
    /* Backwards, as the last of equal keys wins. */
    uint32_t member = tokens[place].members.last;
    for (int left = tokens[place].built ? 0 : MOST_STEPS; left; left--) {
        if (!member)
            return PYMR_ABSENT;
        pymr_json_extent name = tokens[member].key;
        if (name.size == pymr_size(key) && pymr_same_bytes(text + name.start, wanted, name.size))
            return found_at(&doc, member);
        if (name.size & PYMR_JSON_ESCAPED)
            break;
        member = tokens[member].previous;
    }
    return find_in_table(heap, (pymr_table *)build(&doc, (uint32_t)place), key);
}

int64_t pymr_json_load(pymr_heap *heap, pymr_str text, const pymr_shape *types) {
    size_t size = pymr_size(text), offset = index_offset(size);
    pymr_json_verdict verdict = PYMR_JSON_OUT_OF_ROOM;
    document doc = {.heap = heap};
    for (size_t capacity = size / USUAL_BYTES_TO_A_TOKEN + 4; verdict == PYMR_JSON_OUT_OF_ROOM;
         capacity *= 2) {
        size_t end = offset + sizeof(json_index) + capacity * sizeof(pymr_json_token);
        pymr_buffer *buffer = pymr_buffer_new(heap, end + pymr_json_scratch_size(size));
        if (!buffer)
            return PYMR_CANNOT_TELL;
        *pymr_put(pymr_room(buffer), text) = 0;
        doc.text = pymr_buffer_seal(buffer, size, pymr_is_wide(text));
        doc.index = (void *)(pymr_room(buffer) + offset);
        verdict = pymr_json_scan(pymr_room(buffer), size, doc.index->tokens, capacity,
                                 pymr_room(buffer) + end);
    }
    if (verdict != PYMR_JSON_VALID)
        return verdict == PYMR_JSON_MALFORMED ? PYMR_ABSENT : PYMR_CANNOT_TELL;
    doc.index->types = types;
    doc.objects = (pymr_list *)pymr_new(heap, &document_class);
    return doc.objects && hold(heap, doc.objects, doc.text.buffer) ? found_at(&doc, 1)
                                                                   : PYMR_CANNOT_TELL;
}
