#include "sh/base/memory.h"

#include <stdarg.h>
#include <stdio.h>

enum { ALIGNMENT = 8, FIRST_CHUNK = 1000, FIRST_TEXT = 32, FIRST_LIST = 8 };
#ifdef __SANITIZE_ADDRESS__
enum { LARGEST_CHUNK = 0 }; /* Each object gets its own, so that overruns show. */
#else
enum { LARGEST_CHUNK = 16 << 10 };
#endif

struct sh_chunk {
    sh_chunk *previous;
    size_t size;
    _Alignas(ALIGNMENT) char data[];
};

sh_arena sh_scratch = {.references = 1};
/* Kept so that a loop whose commands cross the end of a chunk does not allocate each time. */
static sh_chunk *spare;

void *sh_resize(void *block, size_t size) {
    void *resized = realloc(block, size ? size : 1);
    if (!resized) abort();
    return resized;
}

void *sh_zeroed(size_t size) { return memset(sh_resize(NULL, size), 0, size); }

char *sh_duplicate(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(sh_resize(NULL, size), text, size);
}

void sh_replace(char **slot, const char *text) {
    char *copy = text ? sh_duplicate(text) : NULL;
    free(*slot);
    *slot = copy;
}

sh_arena *sh_arena_new(void) {
    sh_arena *arena = sh_zeroed(sizeof *arena);
    arena->references = 1;
    return arena;
}

void sh_arena_release(sh_arena *arena) {
    if (!arena || --arena->references) return;
    for (sh_chunk *chunk = arena->chunk, *previous; chunk; chunk = previous) {
        previous = chunk->previous;
        free(chunk);
    }
    free(arena);
}

static void add_chunk(sh_arena *arena, size_t needed) {
    size_t size = arena->chunk ? arena->chunk->size * 2 : FIRST_CHUNK;
    if (size > LARGEST_CHUNK || arena == &sh_scratch) size = LARGEST_CHUNK;
    if (size < needed) size = needed;
    sh_chunk *chunk = size == LARGEST_CHUNK ? spare : NULL;
    if (chunk)
        spare = NULL;
    else
        chunk = sh_resize(NULL, sizeof *chunk + size);
    chunk->previous = arena->chunk;
    chunk->size = size;
    arena->chunk = chunk;
    arena->top = chunk->data;
    arena->end = chunk->data + size;
}

/* Asks for more than any process may have, so that the run ends at its memory limit and not as a crash. */
static _Noreturn void exhaust_memory(void) {
    void *volatile everything = malloc(INT32_MAX);
    free(everything);
    abort();
}

static size_t aligned(size_t size) {
    if (size > INT32_MAX) exhaust_memory();
    return (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

void *sh_arena_alloc(sh_arena *arena, size_t size) {
    size = aligned(size);
    if (!arena->top || size > (size_t)(arena->end - arena->top)) add_chunk(arena, size);
    arena->top += size;
    return arena->top - size;
}

void *sh_arena_zeroed(sh_arena *arena, size_t size) { return memset(sh_arena_alloc(arena, size), 0, size); }

char *sh_arena_copy(sh_arena *arena, const char *text, size_t len) {
    char *copy = sh_arena_alloc(arena, len + 1);
    if (len) memcpy(copy, text, len);
    copy[len] = 0;
    return copy;
}

void sh_scratch_release(sh_mark mark) {
    while (sh_scratch.chunk != mark.chunk) {
        sh_chunk *chunk = sh_scratch.chunk;
        sh_scratch.chunk = chunk->previous;
        sh_scratch.end = mark.chunk ? mark.chunk->data + mark.chunk->size : NULL;
        if (!spare && chunk->size == LARGEST_CHUNK)
            spare = chunk;
        else
            free(chunk);
    }
    sh_scratch.top = mark.top;
}

static void *grow_in_scratch(void *block, size_t used, size_t old_size, size_t size) {
    if (block && (char *)block + old_size == sh_scratch.top &&
        size - old_size <= (size_t)(sh_scratch.end - sh_scratch.top)) {
        sh_scratch.top += size - old_size;
        return block;
    }
    void *grown = sh_arena_alloc(&sh_scratch, size);
    if (block) memcpy(grown, block, used);
    return grown;
}

char *sh_text_reserve(sh_text *text, size_t extra) {
    if (extra < text->capacity - text->len) return text->ptr + text->len;
    size_t capacity = aligned(text->len + aligned(extra) + 1);
    if (capacity < text->capacity * 2) capacity = text->capacity * 2;
    if (capacity < FIRST_TEXT) capacity = FIRST_TEXT;
    text->ptr = text->is_owned ? sh_resize(text->ptr, capacity)
                               : grow_in_scratch(text->ptr, text->len, text->capacity, capacity);
    text->capacity = capacity;
    return text->ptr + text->len;
}

void sh_add(sh_text *text, const char *bytes, size_t len) {
    if (!len) return;
    memcpy(sh_text_reserve(text, len), bytes, len);
    text->len += len;
}

void sh_add_repeated(sh_text *text, char byte, size_t count) {
    memset(sh_text_reserve(text, count), byte, count);
    text->len += count;
}

char *sh_string(sh_text *text) {
    *sh_text_reserve(text, 0) = 0;
    return text->ptr;
}

char *sh_seal(sh_text *text) {
    char *string = sh_string(text);
    if (string + text->capacity == sh_scratch.top) sh_scratch.top = string + (text->capacity = aligned(text->len + 1));
    return string;
}

static void add_formatted(sh_text *text, const char *format, va_list args) {
    va_list again;
    va_copy(again, args);
    char *room = sh_text_reserve(text, strlen(format) + FIRST_TEXT);
    int len = vsnprintf(room, text->capacity - text->len, format, args);
    if (len > 0 && (size_t)len >= text->capacity - text->len)
        len = vsnprintf(sh_text_reserve(text, (size_t)len), (size_t)len + 1, format, again);
    if (len > 0) text->len += (size_t)len;
    va_end(again);
}

void sh_addf(sh_text *text, const char *format, ...) {
    va_list args;
    va_start(args, format);
    add_formatted(text, format, args);
    va_end(args);
}

char *sh_format(const char *format, ...) {
    sh_text text = {0};
    va_list args;
    va_start(args, format);
    add_formatted(&text, format, args);
    va_end(args);
    return sh_string(&text);
}

char *sh_decimal(int64_t number) {
    enum { LONGEST = 24 };
    char *digit = (char *)sh_arena_alloc(&sh_scratch, LONGEST) + LONGEST;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    *--digit = 0;
    do *--digit = (char)('0' + rest % 10);
    while (rest /= 10);
    if (number < 0) *--digit = '-';
    return digit;
}

void sh_push(sh_list *list, const char *item) {
    if (list->count + 1 >= list->capacity) {
        size_t capacity = list->capacity ? list->capacity * 2 : FIRST_LIST;
        list->items = (char **)grow_in_scratch((void *)list->items, list->count * sizeof item,
                                               list->capacity * sizeof item, capacity * sizeof item);
        list->capacity = capacity;
    }
    list->items[list->count++] = (char *)item;
    list->items[list->count] = NULL;
}

static int compare_strings(const void *a, const void *b) { return strcmp(*(char *const *)a, *(char *const *)b); }

void sh_sort(char **items, size_t count) {
    if (count > 1) qsort((void *)items, count, sizeof *items, compare_strings);
}

char *sh_join(char *const *items, size_t count, const char *separator) {
    sh_text text = {0};
    for (size_t i = 0; i < count; i++) {
        if (i) sh_adds(&text, separator);
        sh_adds(&text, items[i]);
    }
    return sh_string(&text);
}

size_t sh_count(char *const *items) {
    size_t count = 0;
    while (items[count]) count++;
    return count;
}
