#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "harness.h"
#include "runtime/kept.h"

enum { THREADS = 4, ITEMS = 600 };

static const pymr_shape an_int = {PYMR_SHAPE_INT, .words = 1, .tag = 1};
static const pymr_slot int_item = {.size = 8, .count = 1, .variants = &an_int};
static const pymr_slot int_key = {.offset = 8, .size = 8, .count = 1, .variants = &an_int};
static const pymr_class int_list = {PYMR_CLASS_LIST, .size = 8, .count = 1, .slots = &int_item};
static const pymr_class int_set = {PYMR_CLASS_SET,      .size = 16, .keeps_order = 1,
                                   .has_plain_keys = 1, .count = 1, .slots = &int_key};
static const pymr_shape a_list = {PYMR_SHAPE_OBJECT, .words = 1, .tag = 1, .type = &int_list};
static const pymr_shape a_set = {PYMR_SHAPE_OBJECT, .words = 1, .tag = 1, .type = &int_set};
static const pymr_slot set_item = {.size = 8, .has_objects = 1, .count = 1, .variants = &a_set};
static const pymr_class set_list = {PYMR_CLASS_LIST, .size = 8, .count = 1, .slots = &set_item};
static const pymr_shape a_set_list = {PYMR_SHAPE_OBJECT, .words = 1, .tag = 1, .type = &set_list};

static void *make(pymr_heap *heap, const pymr_class *type) {
    pymr_object *object = pymr_new(heap, type);
    CHECK(object);
    return object;
}

static void append(pymr_heap *heap, pymr_list *list, int64_t word) {
    CHECK(pymr_list_reserve(heap, list, list->length + 1));
    memcpy(list->items + 8 * list->length++, &word, sizeof word);
}

static pymr_list *count_from(pymr_heap *heap, int64_t first, int64_t length) {
    pymr_list *list = make(heap, &int_list);
    for (int64_t i = 0; i < length; i++)
        append(heap, list, first + i);
    return list;
}

static void collect_all_but(pymr_heap *heap, void *root) {
    pymr_collect(heap, &(pymr_roots){NULL, 1, {root}});
}

/* ---- The shelves, and results ---- */

/* Some are large blocks. */
static int64_t length_for(size_t item) { return item % 50 ? (int64_t)item % 40 : 5000; }

typedef struct {
    pymr_kept *kept;
    const int64_t *results[ITEMS];
} batch;

static void keep_lists(void *context, size_t begin, size_t end) {
    batch *job = context;
    pymr_heap *heap = pymr_heap_open();
    for (size_t item = begin; item < end; item++) {
        pymr_heap_reset(heap);
        count_from(heap, 0, 100);
        pymr_list *list = count_from(heap, (int64_t)item, length_for(item));
        collect_all_but(heap, list);
        job->results[item] = (const int64_t *)(intptr_t)pymr_keep(heap, &a_list, &list);
    }
    pymr_hand_over(heap, &job->kept);
    /* Enough to be worth trimming, while other threads take heaps and put them back. */
    if (begin % 32 == 0)
        CHECK(pymr_list_reserve(heap, make(heap, &int_list), 1 << 20));
    pymr_heap_close(heap);
    pymr_heaps_trim();
}

static void check_lists(const pymr_options *options) {
    batch job = {0};
    CHECK(pymr_parallel_for(keep_lists, &job, ITEMS, options) == PYMR_OK);
    for (size_t item = 0; item < ITEMS; item++) {
        const int64_t *words = job.results[item];
        CHECK(words && words[2] == length_for(item));
        for (int64_t i = 0; i < words[2]; i++)
            CHECK(words[4 + i] == (int64_t)item + i);
    }
    pymr_kept_free(&job.kept);
}

TEST(results_outlive_the_heaps_that_threads_pass_around) {
    FOR_EACH_OPTIONS(options)
    check_lists(options);
}

TEST(more_heaps_than_shelves_can_be_closed) {
    pymr_heap *heaps[300];
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT(heaps); i++) {
            CHECK((heaps[i] = pymr_heap_open()));
            for (size_t j = 0; j < i; j++)
                CHECK(heaps[j] != heaps[i]);
        }
        for (size_t i = 0; i < COUNT(heaps); i++)
            pymr_heap_close(heaps[i]);
    }
}

/* ---- Copies ---- */

enum { MEMBERS = 40, STRIDE = 24 };

/* As the boundary makes one. Its keys are in the order of `original`, whose model it takes. */
static pymr_table *copy_of(pymr_heap *arena, const pymr_table *original) {
    static _Alignas(16) char origin;
    pymr_table *copy = (pymr_table *)pymr_new_copy(arena, &int_set, &origin);
    CHECK(copy && pymr_table_lay_out(arena, copy, original->length));
    pymr_model *model = pymr_order_of(arena, original);
    for (int64_t at = 0, count = 0; at <= model->mask; at++) {
        if (model->slots[at].entry > 0) {
            memcpy(pymr_entry(copy, count), pymr_entry(original, model->slots[at].entry - 1), 16);
            model->slots[at].entry = ++count;
        }
    }
    pymr_table_seal(copy);
    pymr_inner(copy)->model = model;
    return copy;
}

static void read_a_copy(void *context, size_t begin, size_t end) {
    const pymr_table *copy = context;
    pymr_heap *heap = pymr_heap_open();
    for (size_t item = begin; item < end; item++) {
        pymr_heap_reset(heap);
        pymr_list *both = make(heap, &set_list);
        pymr_table *own = make(heap, &int_set);
        append(heap, both, (intptr_t)copy);
        append(heap, both, (intptr_t)own);
        CHECK(pymr_table_merge(heap, own, copy));
        collect_all_but(heap, both);
        for (int64_t at = 0; at < MEMBERS; at++) {
            int64_t entry = (intptr_t)pymr_entry(copy, (uint32_t)pymr_set_next(heap, copy, at));
            CHECK(pymr_table_find_1(heap, copy, (int64_t)pymr_word((char *)entry + 8)) == entry);
            char *first = (char *)pymr_set_pop(heap, own);
            CHECK(first && pymr_word(first + 8) == pymr_word((char *)entry + 8));
            CHECK(pymr_table_remove(heap, own, first));
            CHECK(at % 16 || pymr_keep(heap, &a_set_list, &both));
        }
    }
    pymr_heap_close(heap);
}

TEST(threads_share_a_copy_without_writing_to_it) {
    pymr_heap *arena = pymr_heap_create();
    pymr_table *sets[3];
    for (size_t i = 0; i < COUNT(sets); i++)
        sets[i] = make(arena, &int_set);
    for (int64_t i = 0; i < MEMBERS; i++)
        CHECK(pymr_table_add_1(arena, sets[0], i * STRIDE));
    /* To copy a fresh copy moves no key, so a merge of the last keeps its order. */
    CHECK(pymr_table_merge(arena, sets[1], sets[0]) && pymr_table_merge(arena, sets[2], sets[1]));
    pymr_options options = {.threads = THREADS, .chunk = 5};
    CHECK(pymr_parallel_for(read_a_copy, copy_of(arena, sets[2]), ITEMS, &options) == PYMR_OK);
    pymr_heap_destroy(arena);
}

/* ---- Tables ---- */

TEST(keys_of_any_stride_do_not_pile_up) {
    const int64_t strides[] = {1, -1, 1024, 832040, 1836311903, (int64_t)1 << 32, (int64_t)1 << 48};
    pymr_heap *heap = pymr_heap_open();
    for (size_t i = 0; i < COUNT(strides); i++) {
        pymr_table *set = make(heap, &int_set);
        for (int64_t key = 0; key < 5000; key++) {
            CHECK(pymr_table_add_1(heap, set, key * strides[i]) > PYMR_ABSENT);
            if (key % 5 == 1)
                pymr_table_remove(heap, set,
                                  (char *)pymr_table_find_1(heap, set, (key - 1) * strides[i]));
        }
        for (int64_t key = 0; key < 5000; key++)
            CHECK((pymr_table_find_1(heap, set, key * strides[i]) == PYMR_ABSENT) ==
                  (key % 5 == 0));
        for (uint32_t at = 0, run = 0; at <= pymr_inner(set)->mask; at++)
            CHECK((run = pymr_inner(set)->index[at] ? run + 1 : 0) < 100);
    }
    pymr_heap_close(heap);
}

/* ---- Forks and limits ---- */

/* Allocates nothing once it has its heaps: a sanitizer's allocator may be left locked by a fork. */
static void *hold_heaps_until(void *context) {
    atomic_uint *step = context;
    pymr_heap *held = pymr_heap_open(), *passed = pymr_heap_open();
    pymr_list *list = count_from(held, 0, 100);
    pymr_heap_close(passed);
    for (++*step; *step < 2;)
        pymr_heap_close(pymr_heap_open());
    CHECK(pymr_word(list->items + 8 * 99) == 99);
    pymr_heap_close(held);
    return NULL;
}

TEST(fork_is_safe_while_another_thread_holds_a_heap) {
    atomic_uint step = 0;
    pthread_t holder;
    CHECK(pthread_create(&holder, NULL, hold_heaps_until, &step) == 0);
    while (!step)
        sleep_us(50);
    for (int round = 0; round < 10; round++) {
        pid_t child = fork_with_timeout();
        if (child == 0) {
            check_lists(&(pymr_options){.threads = 1});
            _exit(0);
        }
        CHECK(exits_cleanly(child));
    }
    step++;
    pthread_join(holder, NULL);
}

TEST(a_heap_at_its_limit_refuses_and_stays_sound) {
    pymr_heap *heap = pymr_heap_create();
    for (heap->limit = 0; heap->limit < 2 << 20; heap->limit += 150000) {
        pymr_list *sets = make(heap, &set_list);
        pymr_table *set, *last = NULL;
        for (int64_t key = 0; pymr_list_reserve(heap, sets, sets->length + 1); key++, last = set) {
            if (!(set = (pymr_table *)pymr_new(heap, &int_set)))
                break;
            append(heap, sets, (intptr_t)set);
            if ((last && !pymr_table_merge(heap, set, last)) || !pymr_table_add_1(heap, set, key) ||
                !pymr_set_next(heap, set, 0))
                break;
        }
        CHECK(heap->footprint <= heap->limit);
        collect_all_but(heap, sets);
        collect_all_but(heap, NULL);
        CHECK(heap->objects.count == 0);
        pymr_heap_reset(heap);
    }
    pymr_heap_destroy(heap);
}

TEST(a_heap_gives_back_its_memory_after_a_job) {
    pymr_heap *heap = pymr_heap_open();
    for (int i = 0; i < 600; i++)
        CHECK(pymr_list_reserve(heap, make(heap, &int_list), i % 10 ? 2000 : 500000));
    pymr_heap_close(heap);
    pymr_heaps_trim();
    CHECK(pymr_heap_open() == heap && heap->chunk_bytes + heap->spare_bytes <= 4 << 20);
    pymr_heap_close(heap);
}
