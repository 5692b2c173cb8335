// Forks 1,000 times while three threads launch `grow`, each on ever new lanes. Where the runtime allows
// it, a child launches once: `grow` in every 50th, and `flip` in the others. Prints the two counts.
#ifdef ASCEND
#include "ascend/lanes.h"
#else
#include "lanes.h"
#endif
#include <stdatomic.h>

enum { FORKS = 1000, THREADS = 3, MOST_LANES = 20 };

static atomic_long grown, forked;

static void *keep_launching(void *unused) {
    for (int lanes = 1; lanes <= MOST_LANES; lanes++) {
        struct lane lane = new_lane("grow");
        while (forked < lanes * FORKS / MOST_LANES) {
            for (int i = 0; i < 8; i++, grown++) launch_on(&lane, 1);
            wait_for(&lane);
            usleep(1000);
        }
    }
    return unused;
}

static void be_child(struct lane inherited) {
    alarm(120);
    if (CHILD_CAN_LAUNCH) {
        struct lane lane = forked % 50 ? inherited : new_lane("grow");
        launch_on(&lane, 1);
        wait_for(&lane);
    }
    if (forked % 10 == 1) execlp("true", "true", NULL);
    if (forked % 2) _exit(0);
    exit(0);
}

int main(void) {
    pthread_t threads[THREADS];
    open_device();
    struct lane inherited = new_lane("flip");
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, keep_launching, NULL);
    while (!grown) usleep(100);
    for (int status; forked < FORKS; forked++) {
        if (!fork()) be_child(inherited);
        wait(&status);
        CHECK(status);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    printf("%ld %d\n", grown + CHILD_CAN_LAUNCH * FORKS / 50, CHILD_CAN_LAUNCH * (FORKS - FORKS / 50));
}
