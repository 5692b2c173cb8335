// Launches `before` 10 times, synchronises, and ends as the argument says: "exit", "_exit" or
// "kill", none of which tears down. "reset" resets the device, and launches `after` 5 times.
#include "common.h"

static void run(const char *name, int times) {
    struct buffer buffer = new_buffer();
    aclrtFuncHandle function = new_grow(name);
    while (times--) grow(function, stream, &buffer, times);
    print_buffer(&buffer);
}

int main(int argc, char **argv) {
    set_up();
    run("before", 10);
    if (IS("exit")) exit(0);
    if (IS("_exit")) _exit(0);
    if (IS("kill")) raise(SIGKILL);
    REQUIRE(IS("reset"));
    CHECK(aclrtResetDevice(0));
    CHECK(aclrtSetDevice(0));
    stream = new_stream();
    run("after", 5);
    tear_down();
}
