// Calls a tool's NVTX functions through their slots, as NVTX's header does.
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>

typedef uintptr_t (*Function)();
static Function core[16], domains[16], *tables[2][16];

static int get_table(int module, Function ***table, unsigned *size) {
    for (int id = 1; id < 16; id++) tables[0][id] = core + id, tables[1][id] = domains + id;
    return *table = tables[module == 5], *size = 16, 1;
}

static const void *export_table(int which) {
    static const struct { size_t size; void *get; } callbacks = {sizeof callbacks, get_table};
    return which == 1 ? &callbacks : NULL;
}

int main(void) {
    char *tool = getenv("NVTX_INJECTION64_PATH");
    if (!tool) return 0;
    if (!((int (*)())dlsym(dlopen(tool, RTLD_NOW), "InitializeInjectionNvtx2"))(export_table)) return 1;
    uintptr_t domain = domains[12]("library");
    struct { uint64_t unused[4]; int type; uintptr_t message; } registered = {{0}, 3, domains[10](domain, "known")};
    core[9]("outer");
    domains[4](domain, &registered);
    // Each domain has a stack of its own.
    core[11]();
    core[3](L"wide \u00e9");
    domains[5](domain);
    core[7](core[5]("started"));
    core[11]();
}
