// A plugin in C: how many of the sampled global accesses are not aligned, to 16 bytes by default.
//
//     cc -shared -fPIC -Iinclude examples/c_plugin.c -o libalignment.so
//     kernscope profile --plugin ./libalignment.so:to=64 ./app
#include <kernscope_plugin.h>
#include <stdlib.h>
#include <string.h>

// Each use of a plugin has its own process, so plain variables will do.
static uint64_t alignment = 16, accesses, sampled, unaligned;

static void *start(const kernscope_option *options, uint32_t count, const kernscope_report *report) {
    for (uint32_t i = 0; i < count; i++) {
        alignment = strtoull(options[i].value, NULL, 10);
        if (strcmp(options[i].key, "to") || !alignment)
            report->fail(report->host, "its only option is to=BYTES");
    }
    return NULL;
}

static uint32_t choose(void *state, const kernscope_site *site) {
    (void)state;
    return strcmp(site->space, "global") ? 0 : KERNSCOPE_TOTAL | KERNSCOPE_ADDRESSES;
}

static void record(void *state, const kernscope_site *site, const kernscope_record *record) {
    (void)state, (void)site;
    if (record->probe == KERNSCOPE_TOTAL) {
        accesses += record->count;
    } else {
        sampled++;
        unaligned += record->address % alignment != 0;
    }
}

static void finish(void *state, const kernscope_report *report) {
    (void)state;
    if (sampled) report->metric(report->host, "unaligned_pct", 100.0 * unaligned / sampled);
    report->table(report->host, "alignment", "space,accesses,sampled,unaligned");
    report->text(report->host, "global");
    report->number(report->host, accesses);
    report->number(report->host, sampled);
    report->number(report->host, unaligned);
}

const kernscope_descriptor kernscope_plugin = {KERNSCOPE_PLUGIN_VERSION, start, choose, record, finish};
