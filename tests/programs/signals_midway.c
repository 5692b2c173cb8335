// Usage: WITNESS SIGNAL STEP MICROSECONDS [PID]. Launches with the sizes 1 to 7 in turn. So long after
// that step, it sends the signal to that process or itself, and launches 40 times more. Step 0 opens
// the device, and step N is launch N. The file WITNESS gets `struct witness`, and survives SIGKILL.
#ifdef ASCEND
#include "ascend/lanes.h"
#else
#include "lanes.h"
#endif
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/time.h>

enum { TICK_US = 20000, LONGEST_US = 120000000 };

static volatile struct witness { uint64_t begun, made, finished, made_before_signal; } *witness;
static volatile sig_atomic_t ticks;
static int target, signal_number;
static char target_stat[32];

// A process runs on for a moment after SIGSTOP is sent.
static int is_stopped(void) {
    char text[256] = "";
    int file = open(target_stat, O_RDONLY), got = read(file, text, sizeof text - 1);
    close(file);
    return got <= 0 || strstr(text, ") T ");
}

// The ticks go on, as a sampling profiler's do, and interrupt any wait.
static void tick(int unused) {
    int saved = errno;
    (void)unused;
    if (!ticks++) {
        witness->made_before_signal = witness->made;
        kill(target, signal_number);
        while (signal_number == SIGSTOP && !is_stopped()) usleep(200);
    }
    if (ticks > LONGEST_US / TICK_US) _exit(98);
    errno = saved;
}

static void arm(long microseconds) {
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, TICK_US}, {0, microseconds}}, NULL);
}

int main(int argc, char **argv) {
    int file = open(argv[1], O_RDWR);
    witness = mmap(NULL, sizeof *witness, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    signal_number = atoi(argv[2]);
    target = argc > 5 ? atoi(argv[5]) : getpid();
    sprintf(target_stat, "/proc/%d/stat", target);
    uint64_t step = atol(argv[3]);
    if (!step) arm(atol(argv[4]));
    open_device();
    struct lane lane = new_lane("grow");
    for (int left = 40; left; left -= ticks > 0) {
        if (++witness->begun == step) arm(atol(argv[4]));
        launch_on(&lane, 1 + witness->made % 7);
        if (++witness->made % 16 && left > 1) continue;
        wait_for(&lane);
        witness->finished = witness->made;
        if (witness->made > step + 200 && !ticks) usleep(2000);
    }
    wait_for(&lane);
}
