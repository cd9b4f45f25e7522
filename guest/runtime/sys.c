#include "runtime/sys.h"

#include <errno.h>
#include <stdlib.h>

enum { FIRST_GUESS = 255 };

NC_IMPORT("enter") void nc_enter(void);
NC_IMPORT("tick") void nc_tick(void);
NC_IMPORT("copy") void nc_copy(uint32_t to, uint32_t from, uint32_t size);
NC_IMPORT("fill") void nc_fill(uint32_t to, uint32_t byte, uint32_t size);

/* Never called. It makes the linker keep the imports to which the fuel pass adds calls, and a function table. */
__attribute__((export_name("keep_imports"))) void nc_keep_imports(void (*function)(void)) {
    nc_enter();
    nc_tick();
    nc_copy(0, 0, 0);
    nc_fill(0, 0, 0);
    function();
}

__attribute__((export_name("entry"))) int nc_exported_entry(uint32_t what, uint32_t a, uint32_t b) {
    return nc_entry(what, a, b);
}

char *nc_sys_fetch(size_t *size, uint32_t number, const int64_t *args, size_t arg_count) {
    int64_t all[4] = {0}, result;
    memcpy(all, args, arg_count * sizeof *args);
    for (size_t capacity = FIRST_GUESS;; capacity = (size_t)result) {
        char *answer = malloc(capacity + 1);
        if (!answer) return NULL;
        all[arg_count] = nc_bytes(answer, capacity);
        result = nc_syscall(number, all[0], all[1], all[2], all[3]);
        if (result >= 0 && result <= (int64_t)capacity) {
            *size = (size_t)result;
            answer[result] = 0;
            return answer;
        }
        free(answer);
        if (result >= 0) continue;
        errno = (int)-result;
        return NULL;
    }
}

char *nc_startup(size_t *size, int what) { return nc_sys_fetch(size, NC_SYS_STARTUP, (int64_t[]){what}, 1); }

char **nc_startup_strings(int *count, int what) {
    size_t size;
    char *blob = nc_startup(&size, what);
    if (!blob) return NULL;
    *count = 0;
    for (size_t i = 0; i < size; i++) *count += blob[i] == 0;
    char **strings = (char **)malloc(((size_t)*count + 1) * sizeof *strings + size);
    if (strings) {
        char *text = memcpy((void *)(strings + *count + 1), blob, size);
        for (int i = 0; i < *count; i++, text += strlen(text) + 1) strings[i] = text;
        strings[*count] = NULL;
    }
    free(blob);
    return strings;
}

int64_t nc_write_all(int fd, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        int64_t result = nc_sys(NC_SYS_WRITE, fd, nc_bytes((const char *)data + done, size - done), -1);
        if (result < 0) return result;
        done += (size_t)result;
    }
    return 0;
}
