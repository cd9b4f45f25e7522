/* A guest that makes whatever system calls its script lists, for the fuzzer. A line is a call's name and its arguments:
 *
 *   12      a number          'text   those bytes, with ~ for NUL, ^ for a space and | for a newline
 *   $       the last result   @64     that much of a buffer, which is printed at the end
 *
 * After FORK the child goes on, and the parent skips past the next EXIT. A spawned puppet runs its first argument. */
#include <stdlib.h>

#include "runtime/sys.h"

#define CALL(name) [NC_SYS_##name] = #name

static const char *const names[NC_SYS_COUNT] = {
    CALL(STARTUP),   CALL(ASSET),      CALL(REPORT),     CALL(CLOCK),    CALL(RANDOM),       CALL(POLL),
    CALL(TOOL_CALL), CALL(TOOL_REPLY), CALL(TOOL_QUERY), CALL(READ),     CALL(WRITE),        CALL(SEEK),
    CALL(CLOSE),     CALL(DUP),        CALL(FD_FLAGS),   CALL(PIPE),     CALL(FSTAT),        CALL(TRUNCATE),
    CALL(READDIR),   CALL(OPEN),       CALL(STAT),       CALL(MKDIR),    CALL(REMOVE),       CALL(RENAME),
    CALL(LINK),      CALL(SYMLINK),    CALL(READLINK),   CALL(REALPATH), CALL(CHMOD),        CALL(UTIMES),
    CALL(CHDIR),     CALL(UMASK),      CALL(EXIT),       CALL(SPAWN),    CALL(EXEC),         CALL(FORK),
    CALL(WAIT),      CALL(KILL),       CALL(GETPID),     CALL(SIGNAL),   CALL(TAKE_SIGNALS), CALL(MKFIFO),
    CALL(LOCK)};

static char script[1 << 14], buffer[1 << 17];

static int64_t read_argument(char *word, int64_t last) {
    if (*word == '$') return last;
    if (*word == '@') return nc_bytes(buffer, strtoul(word + 1, NULL, 0) % sizeof buffer);
    if (*word != '\'') return strtoll(word, NULL, 0);
    size_t len = strlen(++word);
    for (size_t i = 0; i < len; i++)
        word[i] = word[i] == '~' ? 0 : word[i] == '^' ? ' ' : word[i] == '|' ? '\n' : word[i];
    return nc_bytes(word, len);
}

static int run(char *rest) {
    int64_t last = 0;
    for (char *line; (line = strsep(&rest, "\n")) != NULL;) {
        const char *name = strsep(&line, " ");
        uint32_t number = 0;
        while (number < NC_SYS_COUNT && !(names[number] && strcmp(names[number], name) == 0)) number++;
        if (number == NC_SYS_COUNT) continue;
        int64_t args[4] = {0};
        for (size_t i = 0; line && i < 4; i++) args[i] = read_argument(strsep(&line, " "), last);
        if (number == NC_SYS_FORK) args[0] = (int64_t)(uintptr_t)rest;
        last = nc_syscall(number, args[0], args[1], args[2], args[3]);
        if (number == NC_SYS_FORK && rest && (rest = strstr(rest, "EXIT")) != NULL) rest++;
    }
    nc_sys(NC_SYS_WRITE, 1, nc_bytes(buffer, 64), -1);
    return 0;
}

int nc_entry(uint32_t what, uint32_t a, uint32_t b) {
    (void)b;
    if (what == NC_ENTRY_PREPARE) return 0;
    if (what == NC_ENTRY_FORK) return run((char *)a);
    memset(script, 0, sizeof script);
    nc_sys(NC_SYS_STARTUP, what == NC_ENTRY_RUN ? NC_STARTUP_SCRIPT : NC_STARTUP_ARGS,
           nc_bytes(script, sizeof script - 1));
    return run(script);
}
