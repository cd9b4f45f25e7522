/* Tools as a model sees them. Past a depth or a size, a type is `unknown`. */
#include "base/utf8.h"
#include "gate/gate.h"
#include "gate/schema.h"

enum { DEEPEST = 12, LARGEST_TYPE = 8192, LONGEST_COMMENT = 2048 };

typedef struct {
    nc_buf *out;
    size_t end;
    const nc_schema *open[DEEPEST];
    int depth;
    bool has_comments;
} writer;

static void add_type(writer *w, const nc_schema *schema);
static bool has_room(const writer *w) { return w->out->len < w->end && w->out->status == NACRE_OK; }

static bool is_identifier(nacre_str text, bool dotted) {
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        bool follows = i > 0 && text.ptr[i - 1] != '.', is_letter = (c | 32) >= 'a' && (c | 32) <= 'z';
        if (!is_letter && c != '_' && c != '$' && !(follows && c >= '0' && c <= '9') && !(dotted && c == '.'))
            return false;
    }
    return text.len > 0;
}

static void add_comment(nc_buf *out, nacre_str description, const nc_json *source) {
    static const char *const tags[] = {"default",          "minimum",   "maximum",   "exclusiveMinimum",
                                       "exclusiveMaximum", "minLength", "maxLength", "minItems",
                                       "maxItems",         "pattern",   "format"};
    size_t start = out->len;
    nc_buf_adds(out, description.len ? "/** " : "/**");
    nc_utf8_add_repaired(out, nc_utf8_prefix(description, LONGEST_COMMENT));
    for (size_t i = 0; i < NC_COUNT(tags); i++) {
        const nc_json *value = nc_json_get(source, tags[i]);
        if (value) nc_buf_addf(out, " @%s ", tags[i]);
        if (value) nc_value_show(out, value);
    }
    for (size_t i = start + 3; i < out->len; i++)
        if ((unsigned char)out->ptr[i] < ' ' || (out->ptr[i] == '/' && out->ptr[i - 1] == '*')) out->ptr[i] = ' ';
    if (out->len > start + 3)
        nc_buf_adds(out, " */ ");
    else
        nc_buf_truncate(out, start);
}

static bool is_required(const nc_schema *schema, nacre_str key) {
    const nc_keyword *names = nc_schema_keyword(schema, NC_REQUIRED);
    for (uint32_t i = 0; names && i < names->value->array.count; i++)
        if (nc_str_eq(names->value->array.items[i].text, key)) return true;
    return false;
}

static void add_object(writer *w, const nc_schema *schema) {
    const nc_keyword *named = nc_schema_keyword(schema, NC_PROPERTIES),
                     *rest = nc_schema_keyword(schema, NC_ADDITIONAL);
    nc_buf_adds(w->out, named ? "{" : "Record<string, ");
    if (!named) add_type(w, rest ? rest->parts[0] : NULL);
    for (uint32_t i = 0; named && i < named->value->object.count && has_room(w); i++) {
        const nc_json_member *member = &named->value->object.members[i];
        const nc_json *about = nc_json_get(&member->value, "description");
        nc_buf_addf(w->out, "%s%*s", w->has_comments ? "\n" : "", w->has_comments ? 2 * w->depth : 1, "");
        if (w->has_comments)
            add_comment(w->out, about && about->type == NC_JSON_STRING ? about->text : NC_LIT(""), &member->value);
        (is_identifier(member->key, false) ? nc_buf_add : nc_json_write_string)(w->out, member->key);
        nc_buf_adds(w->out, is_required(schema, member->key) ? ": " : "?: ");
        add_type(w, named->parts[i]);
        nc_buf_addc(w->out, ';');
    }
    if (!named)
        nc_buf_addc(w->out, '>');
    else
        nc_buf_addf(w->out, "%s%*s}", w->has_comments ? "\n" : "", w->has_comments ? 2 * w->depth - 2 : 1, "");
}

static void add_plain_types(writer *w, const nc_schema *schema) {
    const nc_keyword *items = nc_schema_keyword(schema, NC_ITEMS);
    uint32_t types = schema->types == NC_TYPE_ANY ? NC_TYPE_OBJECT : schema->types;
    if (!types) nc_buf_adds(w->out, "never");
    for (size_t i = NC_COUNT(nc_type_names); i-- > 0;) {
        uint32_t type = types & 1U << i;
        if (!type) continue;
        if (type == NC_TYPE_OBJECT) {
            add_object(w, schema);
        } else if (type == NC_TYPE_ARRAY) {
            nc_buf_adds(w->out, "Array<");
            add_type(w, items && !nc_schema_keyword(schema, NC_PREFIX_ITEMS) ? items->parts[0] : NULL);
            nc_buf_addc(w->out, '>');
        } else {
            nc_buf_adds(w->out, type == NC_TYPE_INTEGER ? "number" : nc_type_names[i]);
            if (type == NC_TYPE_STRING && schema->is_bytes) nc_buf_adds(w->out, " | Uint8Array");
        }
        if (types & (type - 1)) nc_buf_adds(w->out, " | ");
    }
}

static void add_combination(writer *w, const nc_keyword *k) {
    uint32_t count = k->id <= NC_CONST ? 1 : k->value->array.count;
    for (uint32_t i = 0; i < count; i++) {
        if (i) nc_buf_adds(w->out, k->id == NC_ALL_OF ? ") & (" : " | ");
        bool is_last = !has_room(w);
        if (k->parts || is_last)
            add_type(w, is_last ? NULL : k->parts[i]);
        else
            nc_json_write(w->out, k->id == NC_CONST ? k->value : &k->value->array.items[i], NULL);
        if (is_last) return;
    }
    if (!count) nc_buf_adds(w->out, "never");
}

static void add_type(writer *w, const nc_schema *schema) {
    bool is_known = schema && w->depth < DEEPEST && has_room(w);
    for (int i = 0; is_known && i < w->depth; i++) is_known = w->open[i] != schema;
    bool has_members = is_known && nc_schema_keyword(schema, NC_PROPERTIES);
    const nc_keyword *first =
        is_known && !has_members && schema->count && schema->keywords->id <= NC_ONE_OF ? schema->keywords : NULL;
    if (!is_known || (!first && !has_members && schema->types == NC_TYPE_ANY)) {
        nc_buf_adds(w->out, "unknown");
        return;
    }
    w->open[w->depth++] = schema;
    bool is_intersection = first && first->id == NC_ALL_OF && first->value->array.count > 1;
    if (is_intersection) nc_buf_addc(w->out, '(');
    if (first)
        add_combination(w, first);
    else
        add_plain_types(w, schema);
    if (is_intersection) nc_buf_addc(w->out, ')');
    w->depth--;
}

void nc_schema_write_type(nc_buf *out, const nc_schema *schema) {
    add_type(&(writer){out, out->len + LONGEST_COMMENT}, schema);
}

void nc_tool_write_declaration(nc_buf *out, const nc_tool *tool) {
    add_comment(out, tool->description, NULL);
    if (tool->description.len && out->status == NACRE_OK) out->ptr[out->len - 1] = '\n';
    bool is_plain = is_identifier(tool->name, true);
    nc_buf_adds(out, is_plain ? "declare function " : "declare function tools[");
    (is_plain ? nc_buf_add : nc_json_write_string)(out, tool->name);
    nc_buf_adds(out, is_plain ? "(args" : "](args");
    nc_buf_adds(out, !tool->input ? "?: object" : nc_schema_keyword(tool->input, NC_REQUIRED) ? ": " : "?: ");
    if (tool->input) add_type(&(writer){out, out->len + LARGEST_TYPE, .has_comments = true}, tool->input);
    nc_buf_adds(out, "): Promise<");
    add_type(&(writer){out, out->len + LARGEST_TYPE, .has_comments = true}, tool->output);
    nc_buf_adds(out, ">;");
}

void nc_tool_write_json(nc_buf *out, const nc_tool *tool) {
    static const nc_json null = {.type = NC_JSON_NULL};
    nc_buf declaration = nc_buf_make(out->heap, SIZE_MAX);
    nc_tool_write_declaration(&declaration, tool);
    nc_buf_adds(out, "{\"name\":");
    nc_json_write_string(out, tool->name);
    nc_buf_adds(out, ",\"description\":");
    nc_json_write_string(out, tool->description);
    nc_buf_adds(out, ",\"input_schema\":");
    if (tool->input)
        nc_json_write(out, tool->input->source, NULL);
    else
        nc_buf_adds(out, "{\"type\":\"object\"}");
    nc_buf_adds(out, ",\"output_schema\":");
    nc_json_write(out, tool->output ? tool->output->source : &null, NULL);
    nc_buf_adds(out, ",\"declaration\":");
    nc_json_write_string(out, nc_buf_str(&declaration));
    nc_buf_addc(out, '}');
    if (out->status == NACRE_OK) out->status = declaration.status;
    nc_buf_dispose(&declaration);
}
