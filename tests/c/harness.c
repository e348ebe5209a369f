#include "harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_TESTS = 1024, TIMEOUT_SECONDS = 60 };

const pymr_options option_sweep[OPTION_SWEEP_LENGTH] = {
    {0},
    {.threads = 1},
    {.threads = 2},
    {.threads = 7},
    {.threads = 2, .chunk = 1},
    {.threads = 3, .chunk = 5},
    {.threads = 1, .chunk = 3},
    {.threads = 4, .chunk = SIZE_MAX},
    {.schedule = PYMR_STATIC},
    {.threads = 1, .schedule = PYMR_STATIC},
    {.threads = 5, .schedule = PYMR_STATIC},
};

static struct {
    const char *name;
    void (*run)(void);
} tests[MAX_TESTS];
static size_t test_count;

void register_test(const char *name, void (*run)(void)) {
    CHECK(test_count < MAX_TESTS);
    tests[test_count].name = name;
    tests[test_count++].run = run;
}

void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: false: %s\n", file, line, condition);
    _exit(1);
}

pid_t fork_with_timeout(void) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0)
        alarm(TIMEOUT_SECONDS);
    return child;
}

bool exits_cleanly(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    if (WIFSIGNALED(status))
        fprintf(stderr, "killed: %s\n", strsignal(WTERMSIG(status)));
    return WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

void sleep_us(long microseconds) {
    nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
}

void meet(atomic_uint *arrived, unsigned count) {
    ++*arrived;
    while (*arrived < count)
        sleep_us(50);
}

typedef struct {
    size_t n;
    unsigned char *visits;
} coverage;

static void count_visits(void *context, size_t begin, size_t end) {
    coverage *seen = context;
    CHECK(begin < end && end <= seen->n);
    for (size_t i = begin; i < end; i++)
        seen->visits[i]++;
}

void check_coverage(size_t n, const pymr_options *options) {
    coverage seen = {n, calloc(n + 1, 1)};
    CHECK(pymr_parallel_for(count_visits, &seen, n, options) == PYMR_OK);
    for (size_t i = 0; i < n; i++)
        CHECK(seen.visits[i] == 1);
    free(seen.visits);
}

typedef struct {
    atomic_uint arrived;
    unsigned count;
} meeting;

static void attend(void *context, size_t begin, size_t end) {
    meeting *all = context;
    CHECK(end - begin == 1);
    meet(&all->arrived, all->count);
}

void check_concurrency(unsigned threads) {
    meeting all = {.count = threads};
    CHECK(pymr_parallel_for(attend, &all, threads, &(pymr_options){.threads = threads}) == PYMR_OK);
}

bool stop_at_once(void *unused) {
    (void)unused;
    return true;
}

void wait_until_cancelled(void) {
    while (!pymr_cancelled())
        sleep_us(100);
}

/* An argument selects the tests whose names contain it. */
int main(int argc, char **argv) {
    unsigned passed = 0, failed = 0;
    for (size_t i = 0; i < test_count; i++) {
        if (argc > 1 && !strstr(tests[i].name, argv[1]))
            continue;
        fflush(stdout);
        pid_t child = fork_with_timeout();
        if (child == 0) {
            tests[i].run();
            exit(0);
        }
        if (exits_cleanly(child)) {
            passed++;
        } else {
            failed++;
            printf("FAILED %s\n", tests[i].name);
        }
    }
    printf("%u passed, %u failed\n", passed, failed);
    return failed > 0 || passed == 0;
}
