// Compiles its argument with aclrtc, and prints the result. With LIBRARY, a stand-in for
// libacl_rtc.so, whose binary is all that it was given, and which fails on "oops".
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { char given[1024]; const char *log; } *program;

int aclrtcCreateProg(program *made, const char *source, const char *name, int count, const char **headers, const char **names);
int aclrtcAddNameExpr(program of, const char *expression);
int aclrtcCompileProg(program of, int count, const char **options);
int aclrtcGetBinData(program of, char *data);
int aclrtcDestroyProg(program *of);

#ifdef LIBRARY
#pragma GCC diagnostic ignored "-Wunused-parameter"
static int add(program to, const char *text) { return strcat(strcat(to->given, text), "|"), 0; }

int aclrtcCreateProg(program *made, const char *source, const char *name, int count, const char **headers, const char **names) {
    *made = calloc(1, sizeof **made);
    return add(*made, source) || add(*made, name);
}
int aclrtcAddNameExpr(program of, const char *expression) { return add(of, expression); }
int aclrtcCompileProg(program of, int count, const char **options) {
    for (int i = 0; i < count; i++) add(of, options[i]);
    of->log = strstr(of->given, "oops") ? "error: 'oops' is undeclared" : "";
    return *of->log ? 176003 : 0;
}
int aclrtcGetCompileLogSize(program of, size_t *size) { return *size = strlen(of->log), 0; }
int aclrtcGetCompileLog(program of, char *log) { return strcpy(log, of->log), 0; }
int aclrtcGetBinDataSize(program of, size_t *size) { return *size = strlen(of->given), 0; }
int aclrtcGetBinData(program of, char *data) { return memcpy(data, of->given, strlen(of->given)), 0; }
int aclrtcDestroyProg(program *of) { return free(*of), *of = NULL, 0; }
#else
int main(int argc, char **argv) {
    program made;
    char binary[1024] = "";
    aclrtcCreateProg(&made, argv[argc - 1], "add.asc", 0, NULL, NULL);
    aclrtcAddNameExpr(made, "add<float, 2>");
    int status = aclrtcCompileProg(made, 2, (const char *[]){"--npu-arch=dav-2201", "-DNAME='a b' $c"});
    aclrtcGetBinData(made, binary);
    printf("%d %s\n", status, binary);
    return aclrtcDestroyProg(&made);
}
#endif
