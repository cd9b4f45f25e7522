/* Arenas, and the strings and lists that grow in them. Allocation cannot fail: the kernel ends the process first.
 *
 * What one command needs comes from sh_scratch and is released when the command ends, so expansion frees nothing.
 * The one rule: a string or list that was started before a mark must not grow until that mark is released. */
#ifndef SH_BASE_MEMORY_H
#define SH_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define SH_COUNT(array) (sizeof(array) / sizeof *(array))
#define SH_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define SH_NEW(arena, type) ((type *)sh_arena_zeroed(arena, sizeof(type)))

typedef struct sh_chunk sh_chunk;

typedef struct {
    sh_chunk *chunk;
    char *top, *end;
    unsigned references;
} sh_arena;

typedef struct {
    sh_chunk *chunk;
    char *top;
} sh_mark;

extern sh_arena sh_scratch;

__attribute__((returns_nonnull)) void *sh_resize(void *block, size_t size);
void *sh_zeroed(size_t size);
char *sh_duplicate(const char *text);
/* Replaces a string that is NULL or allocated with a copy of `text`, which may be NULL or the same string. */
void sh_replace(char **slot, const char *text);

sh_arena *sh_arena_new(void);
void sh_arena_release(sh_arena *arena);
void *sh_arena_alloc(sh_arena *arena, size_t size);
void *sh_arena_zeroed(sh_arena *arena, size_t size);
char *sh_arena_copy(sh_arena *arena, const char *text, size_t len);

static inline sh_mark sh_scratch_mark(void) { return (sh_mark){sh_scratch.chunk, sh_scratch.top}; }
void sh_scratch_release(sh_mark mark);
static inline char *sh_slice(const char *text, size_t len) { return sh_arena_copy(&sh_scratch, text, len); }
static inline char *sh_copy(const char *text) { return sh_slice(text, strlen(text)); }
SH_PRINTF(1) char *sh_format(const char *format, ...);
char *sh_decimal(int64_t number);

/* Zero is an empty string in the scratch arena. One that `is_owned` is on the heap instead, to be freed. */
typedef struct {
    char *ptr;
    size_t len, capacity;
    bool is_owned;
} sh_text;

/* Makes room for `extra` bytes and a NUL, and returns where they go. */
char *sh_text_reserve(sh_text *text, size_t extra);
void sh_add(sh_text *text, const char *bytes, size_t len);
static inline void sh_adds(sh_text *text, const char *string) { sh_add(text, string, strlen(string)); }
static inline void sh_addc(sh_text *text, char byte) {
    if (text->len + 1 >= text->capacity) sh_text_reserve(text, 1);
    text->ptr[text->len++] = byte;
}
void sh_add_repeated(sh_text *text, char byte, size_t count);
SH_PRINTF(2) void sh_addf(sh_text *text, const char *format, ...);
char *sh_string(sh_text *text);
/* The same, for one in the scratch arena that will not grow again: it gives back the room that it did not use. */
char *sh_seal(sh_text *text);

/* Strings in the scratch arena. Once it has an item, a NULL follows the last. */
typedef struct {
    char **items;
    size_t count, capacity;
} sh_list;

void sh_push(sh_list *list, const char *item);
void sh_sort(char **items, size_t count);
char *sh_join(char *const *items, size_t count, const char *separator);
size_t sh_count(char *const *items);

#endif
