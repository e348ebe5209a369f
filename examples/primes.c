/* Counts the primes below 20,000 on every core.
 *
 *     make lib && cc -Icsrc examples/primes.c build/libpymr.a -pthread -o build/primes */
#include <stdio.h>

#include "pymr.h"

enum { LIMIT = 20000 };

int main(void) {
    static int64_t numbers[LIMIT];
    static bool is_prime[LIMIT];
    for (int i = 0; i < LIMIT; i++)
        numbers[i] = i;

    pymr_status status = pymr_map_i64_bool(pymr_is_prime, numbers, is_prime, LIMIT, NULL);
    if (status != PYMR_OK) {
        fprintf(stderr, "primes: %s\n", pymr_status_message(status));
        return 1;
    }

    int count = 0;
    for (int i = 0; i < LIMIT; i++)
        count += is_prime[i];
    printf("%d primes below %d\n", count, LIMIT);
    return 0;
}
