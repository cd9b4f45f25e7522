/* A guest that misbehaves on request: what an interpreter could do once a script had taken it over.
 * Its script, or its first argument when it is spawned, is the name of an act and perhaps a number. */
#ifndef TESTS_ROGUE_H
#define TESTS_ROGUE_H

#include <stdio.h>
#include <stdlib.h>

#include "runtime/sys.h"

typedef struct act {
    const char *name;
    int (*run)(uint32_t n);
    struct act *next;
} act;

extern act *acts;

#define ACT(name)                                                    \
    static int name(uint32_t n);                                     \
    __attribute__((constructor)) static void register_##name(void) { \
        static act entry = {#name, name};                            \
        entry.next = acts;                                           \
        acts = &entry;                                               \
    }                                                                \
    static int name(uint32_t n __attribute__((unused)))

/* Ends the act with the line in its output, so that the test fails and says where. */
#define EXPECT(condition)                                                     \
    do {                                                                      \
        if (!(condition)) return say("line %d: %s", __LINE__, #condition), 1; \
    } while (0)

void say(const char *format, ...) __attribute__((format(printf, 1, 2)));
uint32_t next_random(uint64_t *state, uint32_t bound);
/* Runs `child` in a copy of this process, and returns its pid. */
int64_t fork_to(int (*child)(uint32_t), uint32_t n);
static inline uintptr_t memory_end(void) { return __builtin_wasm_memory_size(0) << 16; }

#endif
