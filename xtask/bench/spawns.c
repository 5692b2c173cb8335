// Starts a program that does nothing 500 times, and prints the median nanoseconds that one took.
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>

extern char **environ;

static int ascending(const void *a, const void *b) { return *(long *)a - *(long *)b; }

int main(int argc, char **argv) {
    if (argc > 1) return 0;
    long taken[500];
    for (int i = 0; i < 500; i++) {
        struct timespec from, to;
        clock_gettime(CLOCK_MONOTONIC, &from);
        if (posix_spawn(NULL, argv[0], NULL, NULL, (char *[]){argv[0], "child", NULL}, environ)) return 1;
        wait(NULL);
        clock_gettime(CLOCK_MONOTONIC, &to);
        taken[i] = (to.tv_sec - from.tv_sec) * 1000000000 + (to.tv_nsec - from.tv_nsec);
    }
    qsort(taken, 500, sizeof *taken, ascending);
    printf("%ld\n", taken[250]);
}
