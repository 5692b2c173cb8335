// Runs the main function of a library that it loads privately, as Python loads an extension.
#include <dlfcn.h>

int main(int argc, char **argv) {
    int (*plugin_main)(int, char **) = dlsym(dlopen(argv[1], RTLD_NOW | RTLD_LOCAL), "main");
    return plugin_main(argc - 1, argv + 1);
}
