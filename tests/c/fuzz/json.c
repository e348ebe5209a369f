/* libFuzzer's entry for the scanner of JSON. */
#include <assert.h>

#include "../naive_json.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    assert(agrees_with_naive_json((const char *)data, size));
    return 0;
}
