// Builds kernel binaries for softnpu. In place of code, each symbol holds a marker, which tells the
// driver which of its host functions to run and for how long. No NPU can run these.
#ifndef SOFTNPU_KERNELS_H
#define SOFTNPU_KERNELS_H

#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Every argument is 8 bytes. A mixed kernel takes one more in front, which it ignores.
enum softnpu_function {
    SOFTNPU_NOTHING,   // (unused)
    SOFTNPU_GROW,      // (uint32_t *data, count, addend): data[i] = data[i] * 3 + addend
    SOFTNPU_GROW_BY,   // (data, count, const uint64_t *addend)
    SOFTNPU_GROW_EACH, // (uint32_t **table, count, addend, entries)
    SOFTNPU_ADD,       // (const float *x, const float *y, float *sum, count)
    SOFTNPU_MEET,      // (uint32_t *mine, const uint32_t *theirs): ++*mine, then waits for theirs to match
    SOFTNPU_ADD_TILED, // (x, y, sum, workspace, const uint64_t *count)
    SOFTNPU_HIDDEN,    // (data, count, ~counter): grows *counter by 1, and then data by that
};

// A cube-led block has one cube and two vector cores; a vector-led block has one of each.
enum softnpu_cores { SOFTNPU_VECTOR, SOFTNPU_CUBE, SOFTNPU_CUBE_LED, SOFTNPU_VECTOR_LED };

// A launch lasts blocks * ns, or blocks * (ns + cold_ns) if it reads anything that is not in L2.
struct softnpu_kernel {
    const char *name;
    enum softnpu_function function;
    enum softnpu_cores cores;
    uint32_t ns, cold_ns;
};

// An AI CPU kernel has no binary, so its arguments start with this.
struct softnpu_marker {
    char magic[8];
    uint32_t function, ns, cold_ns;
    char name[236];
};

struct softnpu_bytes { char *data; size_t size; };

static inline struct softnpu_marker softnpu_marker(struct softnpu_kernel kernel) {
    struct softnpu_marker marker = {"SOFTNPU", kernel.function, kernel.ns, kernel.cold_ns, ""};
    snprintf(marker.name, sizeof marker.name, "%s", kernel.name);
    return marker;
}

// Returns the offset of the new bytes.
static inline size_t softnpu_append(struct softnpu_bytes *to, const void *data, size_t size) {
    to->data = realloc(to->data, to->size + size);
    memcpy(to->data + to->size, data, size);
    return (to->size += size) - size;
}

static inline void softnpu_append_entry(struct softnpu_bytes *to, uint16_t tag, const uint32_t *value, uint16_t size) {
    softnpu_append(to, (uint16_t[]){tag, size}, 4);
    softnpu_append(to, value, size);
}

static inline struct softnpu_bytes softnpu_metadata(struct softnpu_kernel kernel) {
    static const uint32_t types[] = {3, 2, 4, 5}, parameters[] = {1, 3, 3, 4, 4, 2, 5, 3};
    uint32_t mixed = kernel.cores >= SOFTNPU_CUBE_LED, count = parameters[kernel.function] + mixed;
    struct softnpu_bytes entries = {0};
    softnpu_append_entry(&entries, 1, &types[kernel.cores], 4);
    if (mixed) softnpu_append_entry(&entries, 3, (uint32_t[]){1 | (kernel.cores == SOFTNPU_CUBE_LED ? 2 : 1) << 16}, 4);
    softnpu_append_entry(&entries, 16, (uint32_t[]){count, count * 8, 0}, 12);
    for (uint32_t i = 0; i < count; i++) softnpu_append_entry(&entries, 17, (uint32_t[9]){i, i, i * 8, 8, 8}, 36);
    return entries;
}

// Frees `contents`.
static inline void softnpu_append_section(struct softnpu_bytes *file, struct softnpu_bytes *sections, Elf64_Shdr section, struct softnpu_bytes contents) {
    softnpu_append(file, (char[8]){0}, 8 - file->size % 8);
    section.sh_offset = softnpu_append(file, contents.data, contents.size);
    section.sh_size = contents.size;
    softnpu_append(sections, &section, sizeof section);
    free(contents.data);
}

// The caller frees its data, once the binary is unloaded.
static inline struct softnpu_bytes softnpu_elf(const struct softnpu_kernel *kernels, size_t count) {
    enum { TEXT_SECTION = 1, TEXT_NAME = 1, SYMTAB_NAME = 7, STRTAB_NAME = 15, META_PREFIX = 13 };
    struct softnpu_bytes file = {0}, sections = {0}, text = {0}, symbols = {0}, names = {0};
    softnpu_append(&file, &(Elf64_Ehdr){0}, sizeof(Elf64_Ehdr));
    softnpu_append(&sections, &(Elf64_Shdr){0}, sizeof(Elf64_Shdr));
    softnpu_append(&symbols, &(Elf64_Sym){0}, sizeof(Elf64_Sym));
    softnpu_append(&names, "\0.text\0.symtab\0.strtab", 23);
    for (size_t i = 0; i < 2 * count; i++) {
        struct softnpu_marker marker = softnpu_marker(kernels[i / 2]);
        softnpu_append(&text, &marker, sizeof marker);
    }
    softnpu_append_section(&file, &sections, (Elf64_Shdr){.sh_name = TEXT_NAME, .sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR}, text);
    for (size_t i = 0; i < 2 * count; i++) {
        struct softnpu_kernel kernel = kernels[i / 2];
        int mixed = kernel.cores >= SOFTNPU_CUBE_LED;
        if (i % 2 && !mixed) continue;
        char section[300];
        int length = snprintf(section, sizeof section, ".ascend.meta.%.235s%s", kernel.name, !mixed ? "" : i % 2 ? "_mix_aiv" : "_mix_aic");
        uint32_t name = softnpu_append(&names, section, length + 1);
        size_t size = sizeof(struct softnpu_marker);
        Elf64_Sym symbol = {name + META_PREFIX, ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, TEXT_SECTION, i * size, size};
        softnpu_append(&symbols, &symbol, sizeof symbol);
        softnpu_append_section(&file, &sections, (Elf64_Shdr){.sh_name = name, .sh_type = SHT_NOTE}, softnpu_metadata(kernel));
    }
    uint16_t strings = sections.size / sizeof(Elf64_Shdr) + 1;
    softnpu_append_section(&file, &sections, (Elf64_Shdr){.sh_name = SYMTAB_NAME, .sh_type = SHT_SYMTAB, .sh_link = strings, .sh_info = 1, .sh_entsize = sizeof(Elf64_Sym)}, symbols);
    softnpu_append_section(&file, &sections, (Elf64_Shdr){.sh_name = STRTAB_NAME, .sh_type = SHT_STRTAB}, names);
    softnpu_append(&file, (char[8]){0}, 8 - file.size % 8);
    Elf64_Ehdr header = {
        .e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT}, .e_type = ET_EXEC, .e_machine = 0x1029,
        .e_version = EV_CURRENT, .e_shoff = softnpu_append(&file, sections.data, sections.size), .e_ehsize = sizeof header,
        .e_shentsize = sizeof(Elf64_Shdr), .e_shnum = strings + 1, .e_shstrndx = strings,
    };
    memcpy(file.data, &header, sizeof header);
    free(sections.data);
    return file;
}

#endif
