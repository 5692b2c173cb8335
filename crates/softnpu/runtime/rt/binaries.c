// Binaries, and the handles, stubs, symbols and tiling keys that name their kernels.
#include "runtime.h"

#include <stdio.h>

enum { MAX_FUNCTIONS = 1 << 14, SUFFIX_LENGTH = 8 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
// A handle is the first free entry, so handles are reused as soon as they can be.
static struct function functions[MAX_FUNCTIONS], *functions_end = functions;
static struct alias { struct alias *next; const void *address; struct function *function; } *stubs, *symbols;

#define EACH_FUNCTION(function, of) \
    for (struct function *function = functions; function < functions_end; function++) if (function->binary == (of))

static struct function *find_by_name(struct binary *binary, const char *name) {
    EACH_FUNCTION(function, binary) if (!name || !*name || !strcmp(function->name, name)) return function;
    return NULL;
}

// The two halves of a mixed kernel become one function, without their suffixes.
static void add_function(const struct function *kernel) {
    char *name = strdup(kernel->name), *suffix = strstr(name, "_mix_ai");
    if (suffix && strlen(suffix) == SUFFIX_LENGTH) *suffix = 0;
    struct function *function = find_by_name(kernel->binary, name);
    if (function) {
        function->cube_offset |= kernel->cube_offset, function->vector_offset |= kernel->vector_offset;
        free(name);
        return;
    }
    if (!(function = find_by_name(NULL, NULL))) function = functions_end++;
    if (function == functions + MAX_FUNCTIONS) abort();
    *function = *kernel;
    function->name = name;
}

static int load(const void *data, uint64_t size, bool is_for_cpu, aclrtBinHandle *loaded) {
    REQUIRE(data && size && loaded, RT_BAD_PARAMETER);
    LOCK(&lock);
    struct binary *binary = calloc(1, sizeof *binary);
    binary->image = memcpy(calloc(size + 1, 1), data, size);
    binary->size = size;
    if (is_for_cpu || read_kernels(binary, add_function)) return *loaded = binary, 0;
    free(binary->image);
    free(binary);
    return fail(RT_BAD_PARAMETER);
}

int rtsBinaryLoadFromData(const void *data, uint64_t size, const aclrtBinaryLoadOptions *options, aclrtBinHandle *binary) {
    bool is_for_cpu = false;
    for (size_t i = 0; options && i < options->count; i++) is_for_cpu |= options->options[i].type == ACL_LOAD_CPU_KERNEL_MODE;
    return load(data, size, is_for_cpu, binary);
}

int rtsBinaryLoadFromFile(const char *path, const aclrtBinaryLoadOptions *options, aclrtBinHandle *binary) {
    FILE *file = fopen(path, "rbe");
    REQUIRE(file, RT_BAD_PARAMETER);
    long size = fseek(file, 0, SEEK_END) ? 0 : ftell(file);
    char *data = malloc(size);
    rewind(file);
    int status = rtsBinaryLoadFromData(data, data ? fread(data, 1, size, file) : 0, options, binary);
    free(data);
    fclose(file);
    return status;
}

int rtBinaryLoadWithoutTilingKey(const void *data, uint64_t size, aclrtBinHandle *binary) { return load(data, size, false, binary); }
int rtBinaryLoad(const rtDevBinary *image, aclrtBinHandle *binary) { return load(image->data, image->length, false, binary); }
int rtDevBinaryRegister(const rtDevBinary *image, aclrtBinHandle *binary) { return rtBinaryLoad(image, binary); }
int rtRegisterAllKernel(const rtDevBinary *image, aclrtBinHandle *binary) { return rtBinaryLoad(image, binary); }

static void forget_aliases(struct alias **link, struct binary *binary) {
    for (struct alias *alias; (alias = *link);) {
        if (alias->function->binary == binary) *link = alias->next, free(alias);
        else link = &alias->next;
    }
}

int rtBinaryUnLoad(aclrtBinHandle binary) {
    LOCK(&lock);
    forget_aliases(&stubs, binary);
    forget_aliases(&symbols, binary);
    EACH_FUNCTION(function, binary) free(function->name), function->binary = NULL, function->name = NULL;
    for (int device = 0; device < MAX_DEVICES; device++)
        if (binary->on_device[device]) halMemFree(binary->on_device[device]);
    free(binary->image);
    free(binary);
    return 0;
}

int rtDevBinaryUnRegister(aclrtBinHandle binary) { return rtBinaryUnLoad(binary); }

int device_code(struct binary *binary, struct device *device, char **code) {
    if ((*code = binary->on_device[device->id])) return 0;
    LOCK(&lock);
    if ((*code = binary->on_device[device->id])) return 0;
    TRY(from_driver(halMemAlloc((void **)code, binary->size, device->id)));
    TRY(from_driver(drvMemcpy(*code, binary->size, binary->image, binary->size)));
    binary->on_device[device->id] = *code;
    return 0;
}

static int add_alias(struct alias **list, const void *address, struct binary *binary, const char *name) {
    LOCK(&lock);
    struct function *function = binary ? find_by_name(binary, name) : NULL;
    REQUIRE(address && function, RT_BAD_PARAMETER);
    struct alias *alias = malloc(sizeof *alias);
    *alias = (struct alias){*list, address, function};
    *list = alias;
    return 0;
}

static struct function *find_alias(struct alias **list, const void *address) {
    LOCK(&lock);
    struct alias *alias = *list;
    while (alias && alias->address != address) alias = alias->next;
    return alias ? alias->function : NULL;
}

int rtFunctionRegister(aclrtBinHandle binary, const void *stub, const char *stub_name, const void *kernel, uint32_t mode) {
    return add_alias(&stubs, stub, binary, kernel);
}

int rtRegisterFuncSymbol(aclrtBinHandle binary, const void *symbol, const char *kernel, void *reserved) {
    return add_alias(&symbols, symbol, binary, kernel);
}

struct function *find_by_stub(const void *stub) { return find_alias(&stubs, stub); }

struct function *symbol_or_handle(const void *function) {
    return find_alias(&symbols, function) ?: (struct function *)function;
}

int rtGetFuncBySymbol(const void *symbol, aclrtFuncHandle *function) {
    REQUIRE(*function = find_alias(&symbols, symbol), RT_NO_SUCH_SYMBOL);
    return 0;
}

// The key is the number after the name's last underscore.
struct function *find_by_key(struct binary *binary, uint64_t key) {
    char suffix[24];
    sprintf(suffix, "_%lu", key);
    LOCK(&lock);
    EACH_FUNCTION(function, binary) if (binary && !strcmp(strrchr(function->name, '_') ?: "", suffix)) return function;
    return NULL;
}

int rtsFuncGetByEntry(aclrtBinHandle binary, uint64_t key, aclrtFuncHandle *function) {
    REQUIRE(*function = find_by_key(binary, key), RT_BAD_PARAMETER);
    return 0;
}

int rtsFuncGetByName(aclrtBinHandle binary, const char *name, aclrtFuncHandle *function) {
    LOCK(&lock);
    REQUIRE(binary && name && *name && (*function = find_by_name(binary, name)), RT_BAD_PARAMETER);
    return 0;
}

int rtBinaryGetFunction(aclrtBinHandle binary, uint64_t key, aclrtFuncHandle *function) { return rtsFuncGetByEntry(binary, key, function); }
int rtBinaryGetFunctionByName(aclrtBinHandle binary, const char *name, aclrtFuncHandle *function) { return rtsFuncGetByName(binary, name, function); }

int rtsRegisterCpuFunc(aclrtBinHandle binary, const char *symbol, const char *name, aclrtFuncHandle *function) {
    LOCK(&lock);
    add_function(&(struct function){.binary = binary, .name = (char *)name, .type = TASK_CPU});
    *function = find_by_name(binary, name);
    return 0;
}

int check_function(const struct function *function) {
    REQUIRE(function, RT_BAD_PARAMETER);
    REQUIRE(function >= functions && function < functions + MAX_FUNCTIONS && function->binary, RT_BAD_HANDLE);
    return 0;
}
