// Stands in for one of CANN's plugins. Without PROBES, the object file of the probes inside it.
#ifndef PROBES
__attribute__((weak)) void __msopprof_report_move(void) {}
#else
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define EMBED(architecture) __asm__(".section ." architecture ", \"a\"\n.incbin \"" PROBES "\"\n.previous");
EMBED("dav-c220") EMBED("dav-c220-vec") EMBED("dav-c220-cube") EMBED("dav-c310-vec")

// Its control file is its own name, and the architecture.
void MSBitStart(const char *path, unsigned short length, const char *architecture) {
    Dl_info own;
    dladdr((void *)MSBitStart, &own);
    const char *name = strrchr(own.dli_fname, '_') + 1;
    FILE *file = fopen(strndup(path, length), "w");
    fprintf(file, "%.*s %s", (int)strlen(name) - 3, name, architecture);
    fclose(file);
}
#endif
