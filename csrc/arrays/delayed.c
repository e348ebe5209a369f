#include "delayed.h"

#include <string.h>

static inline void make(const pymr_delayed_store *store, char size) {
    if (size == 8) {
        memcpy(store->address, &store->word, 8);
    } else if (size == 'f') {
        double wide;
        memcpy(&wide, &store->word, sizeof wide);
        memcpy(store->address, &(float){(float)wide}, sizeof(float));
    } else if (size == 4) {
        memcpy(store->address, &(uint32_t){(uint32_t)store->word}, 4);
    } else if (size == 2) {
        memcpy(store->address, &(uint16_t){(uint16_t)store->word}, 2);
    } else {
        *(uint8_t *)store->address = (uint8_t)store->word;
    }
}

void pymr_make_stores(const char *stores, size_t stride, size_t count, const char *sizes) {
    for (size_t item = 0; item < count; item++, stores += stride) {
        const pymr_delayed_store *own = (const void *)stores;
        for (size_t index = 0; sizes[index]; index++)
            if (own[index].address)
                make(&own[index], sizes[index]);
    }
}
