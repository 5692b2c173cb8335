// A driver that crashes as it is loaded, or hangs if HANG names a file, where it leaves its pid.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

__attribute__((constructor)) static void load(void) {
    if (!getenv("HANG")) raise(SIGABRT);
    FILE *file = fopen(getenv("HANG"), "w");
    fprintf(file, "%d", getpid());
    fclose(file);
    for (;;) pause();
}
