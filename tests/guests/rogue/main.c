#include <stdarg.h>

#include "rogue.h"

act *acts;

void say(const char *format, ...) {
    char line[256];
    va_list args;
    va_start(args, format);
    int size = vsnprintf(line, sizeof line, format, args);
    va_end(args);
    nc_write_all(1, line, (size_t)size);
}

uint32_t next_random(uint64_t *state, uint32_t bound) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 32) * bound >> 32);
}

int64_t fork_to(int (*child)(uint32_t), uint32_t n) { return nc_sys(NC_SYS_FORK, (uintptr_t)child, n); }

int nc_entry(uint32_t what, uint32_t a, uint32_t b) {
    if (what == NC_ENTRY_PREPARE) return 0;
    if (what == NC_ENTRY_FORK) return ((int (*)(uint32_t))a)(b);
    char request[64] = "";
    nc_sys(NC_SYS_STARTUP, what == NC_ENTRY_RUN ? NC_STARTUP_SCRIPT : NC_STARTUP_ARGS,
           nc_bytes(request, sizeof request - 1));
    char *space = strchr(request, ' ');
    if (space) *space = 0;
    for (const act *found = acts; found; found = found->next)
        if (strcmp(found->name, request) == 0) return found->run(space ? strtoul(space + 1, NULL, 0) : 0);
    return 127;
}
