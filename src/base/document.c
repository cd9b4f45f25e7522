#include "base/document.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"

static void add_position(nc_buf *out, const nc_document *document, size_t offset) {
    size_t line = 1, column = 1;
    for (size_t i = 0; i < offset; i++) {
        bool ends_line = document->source.ptr[i] == '\n';
        line += ends_line;
        column = ends_line ? 1 : column + !nc_utf8_continues(document->source.ptr[i]);
    }
    if (document->name.len)
        nc_buf_addf(out, "%s:%zu:%zu: ", document->name.ptr, line, column);
    else
        nc_buf_addf(out, "line %zu, column %zu: ", line, column);
}

/* Steps into the child of `value` that holds `offset`: the last one that starts at or before it. */
static const nc_json *add_step(nc_buf *path, const nc_json *value, uint32_t offset) {
    if (value->type == NC_JSON_ARRAY) {
        for (uint32_t i = value->array.count; i-- > 0;) {
            if (value->array.items[i].offset > offset) continue;
            nc_buf_addf(path, "[%u]", i);
            return &value->array.items[i];
        }
    }
    for (uint32_t i = value->type == NC_JSON_OBJECT ? value->object.count : 0; i-- > 0;) {
        const nc_json_member *member = &value->object.members[i];
        if (member->offset > offset) continue;
        nc_buf_addf(path, "%s%.*s", path->len ? "." : "", NC_FMT(member->key));
        return &member->value;
    }
    return NULL;
}

static void report(const nc_document *document, uint32_t offset, const nc_json *within, const char *problem,
                   nacre_error *err) {
    nc_buf position = nc_buf_make(NULL, SIZE_MAX), path = position;
    if (document->name.len) add_position(&position, document, offset);
    for (const nc_json *value = &document->root; value;) value = add_step(&path, value, within->offset);
    nc_error_set(err, "%s%s%s%s", nc_buf_str(&position).ptr, nc_buf_str(&path).ptr, path.len ? ": " : "", problem);
    nc_buf_dispose(&position);
    nc_buf_dispose(&path);
}

void nc_document_report(const nc_document *document, const nc_json *at, nacre_error *err, const char *format, ...) {
    nacre_error problem;
    va_list args;
    va_start(args, format);
    (void)vsnprintf(problem.message, sizeof problem.message, format, args);
    va_end(args);
    report(document, at->offset, at, problem.message, err);
}

nacre_status nc_document_parse(nc_document *out, nc_arena *arena, nacre_str name, nacre_str source, nacre_error *err) {
    *out = (nc_document){.name = nc_arena_copy(arena, name), .source = nc_arena_copy(arena, source)};
    if (!out->name.ptr || !out->source.ptr) return nc_out_of_memory(err);
    nc_json_reader reader = {.arena = arena, .relaxed = true};
    nacre_status status = nc_json_parse(&out->root, &reader, out->source);
    if (status != NACRE_EINVAL) return status == NACRE_OK ? status : nc_out_of_memory(err);
    bool is_utf16 = nc_str_starts(source, NC_LIT("\xFF\xFE")) || nc_str_starts(source, NC_LIT("\xFE\xFF"));
    nc_buf position = nc_buf_make(NULL, SIZE_MAX);
    add_position(&position, out, reader.problem_offset);
    nc_error_set(err, "%s%s", nc_buf_str(&position).ptr,
                 is_utf16 ? "the text is UTF-16; save it as UTF-8" : reader.problem);
    nc_buf_dispose(&position);
    return NACRE_ECONFIG;
}

nacre_status nc_document_expect(const nc_document *document, const nc_json *value, nc_json_type type,
                                nacre_error *err) {
    if (value->type == type || (type == NC_JSON_TRUE && value->type == NC_JSON_FALSE)) return NACRE_OK;
    const char *fix = "";
    if (type == NC_JSON_ARRAY)
        fix = "; put it in [ ]";
    else if (value->type == NC_JSON_STRING && type != NC_JSON_OBJECT)
        fix = "; write it without quotes";
    else if (type == NC_JSON_STRING && value->type < NC_JSON_STRING)
        fix = "; put it in quotes";
    return nc_document_fail(document, value, err, "expected %s, not %s%s", nc_json_type_name(type),
                            nc_json_type_name(value->type), fix);
}

void nc_explain_unknown(nacre_error *err, const char *noun, nacre_str word, const char *const *names, size_t count) {
    const char *likely = nc_closest_name(word, names, count);
    nc_error_set(err, "unknown %s \"%.*s\"; ", noun, NC_FMT(word));
    if (!err) return;
    if (likely) nc_error_set(err, "%sdid you mean \"%s\"?", err->message, likely);
    for (size_t i = 0; !likely && i < count; i++)
        nc_error_set(err, "%s%s%s", err->message, i ? ", " : "use one of ", names[i]);
}

nacre_status nc_document_keys(const nc_document *document, const nc_json *value, const char *const *keys, size_t count,
                              nacre_error *err) {
    nacre_status status = nc_document_expect(document, value, NC_JSON_OBJECT, err);
    for (uint32_t i = 0; status == NACRE_OK && i < value->object.count; i++) {
        const nc_json_member *member = &value->object.members[i];
        size_t known = 0;
        while (known < count && !nc_str_is(member->key, keys[known])) known++;
        if (known < count) continue;
        nacre_error problem;
        nc_explain_unknown(&problem, "key", member->key, keys, count);
        report(document, member->offset, value, problem.message, err);
        status = NACRE_ECONFIG;
    }
    return status;
}

nacre_status nc_document_count(int64_t *out, const nc_document *document, const nc_json *value, nacre_error *err) {
    nacre_status status = nc_document_expect(document, value, NC_JSON_NUMBER, err);
    if (status != NACRE_OK) return status;
    *out = 0;
    for (size_t i = 0; i < value->text.len; i++) {
        char digit = value->text.ptr[i];
        if (digit < '0' || digit > '9' || __builtin_mul_overflow(*out, 10, out) ||
            __builtin_add_overflow(*out, digit - '0', out))
            return nc_document_fail(document, value, err, "expected a whole number, zero or more");
    }
    return NACRE_OK;
}
