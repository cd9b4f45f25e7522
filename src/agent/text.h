/* Text and JSON for the agent. It is a program whose state is on disk, so it ends if memory runs out. */
#ifndef NC_AGENT_TEXT_H
#define NC_AGENT_TEXT_H

#include "base/error.h"
#include "base/json.h"

/* Returns the pointer, unless it is NULL. */
__attribute__((returns_nonnull)) void *nc_must(const void *pointer);
static inline nc_buf nc_new_text(void) { return nc_buf_make(NULL, SIZE_MAX); }

/* All of these give text that is followed by a NUL. */
nacre_str nc_copy(nc_arena *arena, nacre_str text);
/* Disposes of the buffer. */
nacre_str nc_keep(nc_arena *arena, nc_buf *text);
nacre_str nc_keep_bytes(nc_arena *arena, nacre_bytes *bytes);

/* As printf(), but with these alone: %s a C string, %t a nacre_str, %S and %T the same as JSON strings, %J an nc_json
 * pointer, and %d an int64_t. */
void nc_write(nc_buf *out, const char *format, ...);
nacre_str nc_format(nc_arena *arena, const char *format, ...);

nacre_str nc_trim(nacre_str text);
/* Cuts and marks the middle of text that is longer than `most` bytes. */
nacre_str nc_abridge(nc_arena *arena, nacre_str text, size_t most);
static inline bool nc_mentions(nacre_str text, const char *words) { return strcasestr(text.ptr, words) != NULL; }

/* Returns NULL if it is not JSON. The tree has its own copy of the text. */
const nc_json *nc_parse(nc_arena *arena, nacre_str text);
/* These follow a path such as "choices.0.delta". What is absent or of another type gives NULL, "" or 0. */
const nc_json *nc_at(const nc_json *value, const char *path, nc_json_type type);
nacre_str nc_text_at(const nc_json *value, const char *path);
int64_t nc_number_at(const nc_json *value, const char *path);

/* `list` may be NULL. */
#define NC_EACH(item, list)                                                                            \
    for (const nc_json *item##_list = (list), *(item) = item##_list ? item##_list->array.items : NULL; \
         (item) && (item) < item##_list->array.items + item##_list->array.count; (item)++)

#endif
