// The interface for kernscope's instrumentation plugins. See docs/plugins.md.
//
// A plugin is a shared library that defines `kernscope_plugin`. Each time it is used, it gets a new
// process, and these calls in order: `open`, `choose` for each site, `record` for each record, and
// `finish`. A process that only plans the passes stops after `choose`, which must answer alike in
// both. Sites and options live as long as the process. Strings are UTF-8 and never null.
#ifndef KERNSCOPE_PLUGIN_H
#define KERNSCOPE_PLUGIN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KERNSCOPE_PLUGIN_VERSION 1

// What a site is. Later releases may add kinds, and fields at the end of a site or a record.
enum {
    KERNSCOPE_BLOCK = 0,     // A basic block
    KERNSCOPE_LINE = 1,      // The part of a source line that lies in one block
    KERNSCOPE_LOAD = 2,
    KERNSCOPE_STORE = 3,
    KERNSCOPE_ATOMIC = 4,    // Loads and stores
    KERNSCOPE_OPERATION = 5, // Arithmetic, logic, a comparison, a conversion or a built-in function
    KERNSCOPE_BARRIER = 6,
};

// What `choose` can ask for, or-ed together.
enum {
    KERNSCOPE_TOTAL = 1,     // One exact record for the launch
    KERNSCOPE_BY_GROUP = 2,  // One exact record for each work-group that ran the site
    KERNSCOPE_ADDRESSES = 4, // One record for each sampled access
};

typedef struct kernscope_site {
    uint32_t id;           // From 0, in the order of `choose`
    uint32_t kind;
    uint32_t line;         // 0 if unknown
    uint32_t lanes;        // The vector's width, or 1
    uint32_t flops;        // Floating-point operations in one execution
    uint32_t instructions; // The accesses, operations and barriers of a block or a line
    uint64_t target_bytes; // The size of `target`; 0 if unknown, and while passes are planned
    const char *operation; // "add", "fma", "sqrt", "load", "vstore", "atomic", "async_copy", ...
    const char *type;      // "fp32", "int64", ...
    const char *space;     // "global", "local", "constant", "private", "image" or "generic"
    const char *target;    // The argument or variable that is accessed
    const char *function;
    const char *file;
    const char *text;      // The source line
} kernscope_site;

typedef struct kernscope_record {
    uint64_t probe;   // Which of the three this answers
    uint64_t who;     // The work-group, or for an address the work-item, by linear id
    uint64_t count;   // Executions, or for an address which of its work-item's this is, from 0
    uint64_t bytes;   // Moved by those executions
    uint64_t address;
} kernscope_record;

typedef struct kernscope_option {
    const char *key, *value;
} kernscope_option;

// Each function takes `host` first, and copies its strings.
typedef struct kernscope_report {
    void *host;
    // A name that ends in _bytes, _ns or _pct is shown with that unit; so is a column's.
    void (*metric)(void *host, const char *name, double value);
    // Starts a table. `columns` are split by commas. Cells then fill it row by row.
    void (*table)(void *host, const char *name, const char *columns);
    void (*text)(void *host, const char *cell);
    void (*number)(void *host, double cell);
    void (*note)(void *host, const char *sentence);
    // Gives up: nothing else of this plugin is reported.
    void (*fail)(void *host, const char *why);
} kernscope_report;

// Any function may be null.
typedef struct kernscope_descriptor {
    uint32_t version; // KERNSCOPE_PLUGIN_VERSION
    void *(*open)(const kernscope_option *options, uint32_t count, const kernscope_report *report);
    uint32_t (*choose)(void *state, const kernscope_site *site);
    void (*record)(void *state, const kernscope_site *site, const kernscope_record *record);
    void (*finish)(void *state, const kernscope_report *report);
} kernscope_descriptor;

extern __attribute__((visibility("default"))) const kernscope_descriptor kernscope_plugin;

#ifdef __cplusplus
}
#endif
#endif
