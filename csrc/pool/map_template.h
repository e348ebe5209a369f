/* Defines NAME and NAME_serial, which map a function from IN to OUT. Included once for each. */

#define PASTE_EXPANDED(name, suffix) name##suffix
#define PASTE(name, suffix) PASTE_EXPANDED(name, suffix)
#define NAMED(suffix) PASTE(NAME, suffix)

typedef struct {
    OUT (*f)(IN);
    IN const *in;
    OUT *out;
} NAMED(_arguments);

static void NAMED(_chunk)(void *context, size_t begin, size_t end) {
    const NAMED(_arguments) map = *(NAMED(_arguments) *)context;
    if (pymr_cancellable())
        for (size_t i = begin; i < end && !pymr_cancelled(); i++)
            map.out[i] = map.f(map.in[i]);
    else
        for (size_t i = begin; i < end; i++)
            map.out[i] = map.f(map.in[i]);
}

pymr_status NAME(OUT (*f)(IN), IN const *in, OUT *out, size_t n, const pymr_options *options) {
    if (!f || (n > 0 && (!in || !out)))
        return PYMR_INVALID;
    NAMED(_arguments) map = {f, in, out};
    return pymr_parallel_for(NAMED(_chunk), &map, n, options);
}

pymr_status NAMED(_serial)(OUT (*f)(IN), IN const *in, OUT *out, size_t n) {
    if (!f || (n > 0 && (!in || !out)))
        return PYMR_INVALID;
    for (size_t i = 0; i < n; i++)
        out[i] = f(in[i]);
    return PYMR_OK;
}

#undef NAME
#undef IN
#undef OUT
