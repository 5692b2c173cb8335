// Five short-lived streams, whose ids repeat, each with 3 launches of its own `stream_<n>`.
// Then `slow` (2 ms) on one stream, `after` on another behind an event, and `on_default`.
#include "common.h"

static void reuse_ids(struct buffer *buffer) {
    int32_t ids[5], reused = 0;
    for (int round = 0; round < 5; round++) {
        char name[32];
        sprintf(name, "stream_%d", round);
        aclrtFuncHandle function = new_grow(name);
        aclrtStream brief = new_stream();
        CHECK(aclrtStreamGetId(brief, &ids[round]));
        for (int earlier = 0; earlier < round; earlier++) reused |= ids[earlier] == ids[round];
        for (int i = 0; i < 3; i++) grow(function, brief, buffer, round);
        CHECK(aclrtSynchronizeStream(brief));
        CHECK(aclrtDestroyStream(brief));
    }
    REQUIRE(reused);
}

static void order_by_events(struct buffer *buffer) {
    aclrtFuncHandle slow = find(load((struct softnpu_kernel){"slow", SOFTNPU_GROW, SOFTNPU_VECTOR, 2000000, 0}), "slow");
    aclrtFuncHandle after = new_grow("after");
    aclrtStream other = new_stream();
    aclrtEvent start, end;
    float ms;
    CHECK(aclrtCreateEventWithFlag(&start, ACL_EVENT_TIME_LINE));
    CHECK(aclrtCreateEventWithFlag(&end, ACL_EVENT_TIME_LINE | ACL_EVENT_SYNC));
    CHECK(aclrtRecordEvent(start, other));
    grow(slow, other, buffer, 6);
    CHECK(aclrtRecordEvent(end, other));
    CHECK(aclrtStreamWaitEvent(stream, end));
    grow(after, stream, buffer, 7);
    verify(stream, buffer);
    CHECK(aclrtSynchronizeEvent(end));
    CHECK(aclrtEventElapsedTime(&ms, start, end));
    REQUIRE(ms > 1.99);
    CHECK(aclrtDestroyEvent(start));
    CHECK(aclrtDestroyEvent(end));
}

int main(void) {
    set_up();
    struct buffer buffer = new_buffer();
    reuse_ids(&buffer);
    order_by_events(&buffer);
    grow(new_grow("on_default"), NULL, &buffer, 8);
    CHECK(aclrtSynchronizeDevice());
    print_buffer(&buffer);
    tear_down();
}
