// A plugin that goes wrong where its option says. VERSION is that of its interface.
#include <kernscope_plugin.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *how = "";

static void *start(const kernscope_option *options, uint32_t count, const kernscope_report *report) {
    (void)report;
    if (count) how = options[0].value;
    puts("a plugin's stdout is not the program's");
    if (!strcmp(how, "open")) abort();
    return NULL;
}

static uint32_t choose(void *state, const kernscope_site *site) {
    (void)state, (void)site;
    if (!strcmp(how, "exit")) exit(0);
    while (!strcmp(how, "hang")) pause();
    return KERNSCOPE_TOTAL;
}

static void finish(void *state, const kernscope_report *report) {
    (void)state;
    report->metric(report->host, "flops", 1);
    report->metric(report->host, "=odd, \"name\"\n", 2);
    if (!strcmp(how, "finish")) raise(SIGKILL);
    if (!strcmp(how, "cell")) report->number(report->host, 3);
}

const kernscope_descriptor kernscope_plugin = {VERSION, start, choose, NULL, finish};
