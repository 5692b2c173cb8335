// Finds the kernels in a binary, and what its metadata says of each.
#include "runtime.h"

#include <elf.h>

enum { TAG_TYPE = 1, TAG_RATIO = 3, TAG_PARAMETER = 17, PREFIX_LENGTH = 13 };

static bool fits(const struct binary *binary, uint64_t offset, uint64_t size) {
    return offset <= binary->size && size <= binary->size - offset;
}

// The image is followed by a zero byte, so every name ends.
static const char *text_at(const struct binary *binary, const Elf64_Shdr *table, uint32_t offset) {
    return offset < table->sh_size ? binary->image + table->sh_offset + offset : "";
}

static void read_metadata(struct function *kernel, const char *entry, const char *end) {
    static const enum task_type types[] = {[3] = TASK_VECTOR, TASK_CUBE_LED, TASK_VECTOR_LED};
    for (uint16_t head[2]; entry + 4 <= end; entry += 4 + head[1]) {
        uint32_t value[4] = {0};
        memcpy(head, entry, 4);
        if (entry + 4 + head[1] > end) return;
        memcpy(value, entry + 4, head[1] < sizeof value ? head[1] : sizeof value);
        if (head[0] == TAG_TYPE && value[0] < 6) kernel->type = types[value[0]];
        if (head[0] == TAG_RATIO) memcpy(kernel->ratio, value, 4);
        if (head[0] == TAG_PARAMETER && kernel->parameter_count < 128) memcpy(&kernel->parameters[kernel->parameter_count++], &value[2], 8);
    }
}

bool read_kernels(struct binary *binary, void (*add)(const struct function *)) {
    const Elf64_Ehdr *header = (void *)binary->image;
    if (!fits(binary, 0, sizeof *header) || memcmp(header, ELFMAG, SELFMAG) || header->e_shstrndx >= header->e_shnum) return false;
    if (!fits(binary, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr))) return false;
    const Elf64_Shdr *sections = (void *)(binary->image + header->e_shoff), *end = sections + header->e_shnum, *table = NULL;
    for (const Elf64_Shdr *section = sections; section < end; section++) {
        if (section->sh_type != SHT_NOBITS && !fits(binary, section->sh_offset, section->sh_size)) return false;
        if (section->sh_type == SHT_SYMTAB && section->sh_link < header->e_shnum) table = section;
    }
    if (!table) return false;
    const Elf64_Sym *symbols = (void *)(binary->image + table->sh_offset);
    for (const Elf64_Sym *symbol = symbols; symbol < symbols + table->sh_size / sizeof *symbol; symbol++) {
        if (symbol->st_info != ELF64_ST_INFO(STB_GLOBAL, STT_FUNC) || symbol->st_shndx >= header->e_shnum) continue;
        const Elf64_Shdr *text = &sections[symbol->st_shndx];
        struct function kernel = {.binary = binary, .name = (char *)text_at(binary, &sections[table->sh_link], symbol->st_name)};
        for (const Elf64_Shdr *section = sections; section < end; section++) {
            const char *name = text_at(binary, &sections[header->e_shstrndx], section->sh_name), *data = binary->image + section->sh_offset;
            if (!strncmp(name, ".ascend.meta.", PREFIX_LENGTH) && !strcmp(name + PREFIX_LENGTH, kernel.name))
                read_metadata(&kernel, data, data + section->sh_size);
        }
        bool on_vector = kernel.type == TASK_VECTOR || strstr(kernel.name, "_mix_aiv");
        *(on_vector ? &kernel.vector_offset : &kernel.cube_offset) = text->sh_offset + symbol->st_value - text->sh_addr;
        add(&kernel);
    }
    return true;
}
