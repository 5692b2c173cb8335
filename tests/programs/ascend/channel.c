// channel ID CONFIG [ROUNDS]: opens a channel with the configuration given in hex, launches `plain`
// (vector, 2 blocks) and `mixed` (cube-led, 2 blocks of twice the length) in turn, and prints what
// the channel's calls return, with the records in hex.
#include "common.h"

static unsigned char bytes[1 << 20];

static int read_into(int channel, int offset) {
    int size = prof_channel_read(0, channel, bytes + offset, sizeof bytes - offset);
    REQUIRE(size >= 0);
    return size;
}

int main(int argc, char **argv) {
    uint32_t channel = NUMBER(1, 0), size = 0, unread;
    ProfReady ready;
    while (sscanf(argv[2] + 2 * size, "%2hhx", &bytes[size]) == 1) size++;
    set_up();
    aclrtFuncHandle plain = new_grow("plain");
    aclrtFuncHandle mixed = find(load((struct softnpu_kernel){"mixed", SOFTNPU_GROW, SOFTNPU_CUBE_LED, 2 * NS, 0}), "mixed");
    // Has the code uploaded now, so that the buffer is the last thing in L2.
    void *cube, *vector;
    CHECK(aclrtGetFunctionAddr(plain, &cube, &vector));
    CHECK(aclrtGetFunctionAddr(mixed, &cube, &vector));
    struct buffer buffer = new_buffer();

    EXPECT(prof_channel_poll(&ready, 1, 1), -4);
    int status = start_channel(channel, bytes, size);
    printf("start %d\n", status);
    if (status) return 0;
    EXPECT(start_channel(channel, bytes, size), -3);
    EXPECT(prof_channel_poll(&ready, 1, 0), 0);
    for (long rounds = NUMBER(3, 1); rounds--;) {
        struct grow_args args = expect_growth(&buffer, 1);
        LAUNCH(plain, 2, stream, args);
        grow_mixed(mixed, 2, stream, &buffer, 2);
    }
    verify(stream, &buffer);

    int early = read_into(channel, 0);
    printf("before_flush %d\n", early);
    CHECK(halProfDataFlush(0, channel, &unread));
    EXPECT(read_into(channel, early), unread);
    printf("records ");
    for (uint32_t i = 0; i < early + unread; i++) printf("%02x", bytes[i]);
    puts("");
    CHECK(prof_stop(0, channel));
    EXPECT(prof_channel_read(0, channel, bytes, sizeof bytes), -4);
    tear_down();
}
