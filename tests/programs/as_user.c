// as_user UID COMMAND...: runs the command as that user and group. Only root can.
// Without a command: says that it ran.
#define _GNU_SOURCE
#include <grp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc < 3) return puts("ran") < 0;
    int id = atoi(argv[1]);
    if (!setgroups(0, NULL) && !setgid(id) && !setuid(id)) execvp(argv[2], argv + 2);
    perror(argv[2]);
    return 99;
}
