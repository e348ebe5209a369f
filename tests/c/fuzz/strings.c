/* libFuzzer's entry for the methods of str and bytes. The first byte is the size of a part. */
#include <assert.h>

#include "../naive_strings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    assert(!size || agrees_with_naive_methods((const char *)data + 1, size - 1, data[0] % size));
    return 0;
}
