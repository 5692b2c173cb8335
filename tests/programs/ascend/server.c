// Obeys each character of stdin, and answers with a line once that is over: 'c' captures a graph of
// `in_graph`, 'g' executes it, 'a' and 'b' launch `alpha` and `beta`, and 't' tells whether the
// task log is free.
#include "common.h"

int main(void) {
    set_up();
    struct buffer buffer = new_buffer(), unchanged = buffer;
    aclrtFuncHandle alpha = new_grow("alpha"), beta = new_grow("beta"), in_graph = new_grow("in_graph");
    aclmdlRI graph = NULL;
    for (int order; (order = getchar()) != EOF;) {
        if (order == 'a' || order == 'b') grow(order == 'a' ? alpha : beta, stream, &buffer, 1);
        if (order == 'c') {
            CHECK(aclmdlRICaptureBegin(stream, ACL_CAPTURE_GLOBAL));
            grow(in_graph, stream, &unchanged, 2);
            CHECK(aclmdlRICaptureEnd(stream, &graph));
        }
        if (order == 'g') {
            CHECK(aclmdlRIExecuteAsync(graph, stream));
            expect_growth(&buffer, 2);
        }
        verify(stream, &buffer);
        puts(order == 't' && halProfDataFlush(0, 50, &(uint32_t){0}) ? "free" : "ok");
    }
    tear_down();
}
