/* Tools as a model sees them. Past a depth or a size, a type is `unknown`. */
#include "base/utf8.h"
#include "gate/gate.h"
#include "gate/number.h"
#include "gate/schema.h"

enum { DEEPEST = 12, LARGEST_TYPE = 8192, LONGEST_COMMENT = 2048, STEPS_TO_TRY = 100000 };

typedef struct {
    nc_buf *out;
    size_t end;
    const nc_schema *open[DEEPEST];
    int depth, indent;
    bool has_comments;
} writer;

static void add_type(writer *w, const nc_schema *schema);
static bool has_room(const writer *w) { return w->out->len < w->end && w->out->status == NACRE_OK; }

static bool is_identifier(nacre_str text) {
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        bool is_letter = (c | 32) >= 'a' && (c | 32) <= 'z';
        if (!is_letter && c != '_' && c != '$' && !(i > 0 && c >= '0' && c <= '9')) return false;
    }
    return text.len > 0;
}

static bool can_be_declared(nacre_str word) {
    nacre_str rest =
        NC_LIT("arguments await break case catch class const continue debugger default delete do else enum "
               "eval export extends false finally for function if implements import in instanceof interface "
               "let new null package private protected public return static super switch this throw true "
               "try typeof var void while with yield");
    for (nacre_str reserved; nc_str_split(&reserved, &rest, ' ');)
        if (nc_str_eq(reserved, word)) return false;
    return is_identifier(word);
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

static void begin_member(writer *w) {
    nc_buf_addf(w->out, "%s%*s", w->has_comments ? "\n" : "", w->has_comments ? 2 * w->indent : 1, "");
}

static void add_member(writer *w, nacre_str key, const nc_schema *schema, bool is_needed) {
    const nc_json *about = schema ? nc_json_get(schema->source, "description") : NULL;
    begin_member(w);
    if (w->has_comments && schema)
        add_comment(w->out, about && about->type == NC_JSON_STRING ? about->text : NC_LIT(""), schema->source);
    (is_identifier(key) ? nc_buf_add : nc_json_write_string)(w->out, key);
    nc_buf_adds(w->out, is_needed ? ": " : "?: ");
    add_type(w, schema);
    nc_buf_addc(w->out, ';');
}

static void add_object(writer *w, const nc_schema *schema) {
    const nc_keyword *named = nc_schema_keyword(schema, NC_PROPERTIES),
                     *needed = nc_schema_keyword(schema, NC_REQUIRED), *rest = nc_schema_keyword(schema, NC_ADDITIONAL);
    bool has_patterns = nc_schema_keyword(schema, NC_PATTERN_PROPERTIES) != NULL;
    if (!named && !needed) {
        nc_buf_adds(w->out, "Record<string, ");
        add_type(w, rest && !has_patterns ? rest->parts[0] : NULL);
        nc_buf_addc(w->out, '>');
        return;
    }
    nc_buf_addc(w->out, '{');
    w->indent++;
    for (uint32_t i = 0; named && i < named->value->object.count && has_room(w); i++) {
        nacre_str key = named->value->object.members[i].key;
        add_member(w, key, named->parts[i], is_required(schema, key));
    }
    for (uint32_t i = 0; needed && i < needed->value->array.count && has_room(w); i++) {
        nacre_str key = needed->value->array.items[i].text;
        if (!named || !nc_json_find(named->value, key)) add_member(w, key, NULL, true);
    }
    if (has_patterns || (rest && rest->parts[0]->types) || !has_room(w)) {
        begin_member(w);
        nc_buf_adds(w->out, "[key: string]: unknown;"); /* Its type would have to fit the named members too. */
    }
    w->indent--;
    begin_member(w);
    nc_buf_addc(w->out, '}');
}

static int64_t count_of(const nc_schema *schema, nc_keyword_id id, int64_t if_absent) {
    const nc_keyword *k = nc_schema_keyword(schema, id);
    return k ? nc_number_to_count(k->value->text) : if_absent;
}

static void add_list(writer *w, const nc_schema *item) {
    nc_buf_adds(w->out, "Array<");
    add_type(w, item);
    nc_buf_addc(w->out, '>');
}

static void add_array(writer *w, const nc_schema *schema) {
    const nc_keyword *prefix = nc_schema_keyword(schema, NC_PREFIX_ITEMS), *items = nc_schema_keyword(schema, NC_ITEMS);
    const nc_schema *rest = items ? items->parts[0] : NULL;
    if (!prefix) {
        add_list(w, rest);
        return;
    }
    int64_t least = count_of(schema, NC_MIN_ITEMS, 0), most = count_of(schema, NC_MAX_ITEMS, INT64_MAX);
    uint32_t shown = 0;
    nc_buf_addc(w->out, '[');
    for (; shown < NC_MIN(prefix->value->array.count, most) && has_room(w); shown++) {
        nc_buf_addf(w->out, "%s%s", shown ? ", " : "", shown < least ? "" : "(");
        add_type(w, prefix->parts[shown]);
        nc_buf_adds(w->out, shown < least ? "" : ")?");
    }
    if (shown < prefix->value->array.count) rest = NULL;
    if (shown < most && (!rest || rest->types)) {
        nc_buf_adds(w->out, shown ? ", ..." : "...");
        add_list(w, rest);
    }
    nc_buf_addc(w->out, ']');
}

/* The types that its keywords describe the inside of. */
static uint32_t shaped_types(const nc_schema *schema) {
    uint32_t types = 0;
    for (uint32_t i = 0; i < schema->count; i++) {
        nc_keyword_id id = schema->keywords[i].id;
        if (id == NC_PREFIX_ITEMS || id == NC_ITEMS) types |= NC_TYPE_ARRAY;
        if (id == NC_PROPERTIES || id == NC_REQUIRED) types |= NC_TYPE_OBJECT;
    }
    return types & schema->types;
}

static void add_plain_types(writer *w, const nc_schema *schema) {
    uint32_t types = schema->types == NC_TYPE_ANY ? shaped_types(schema) : schema->types;
    if (!types) nc_buf_adds(w->out, "never");
    for (size_t i = NC_COUNT(nc_type_names); i-- > 0;) {
        uint32_t type = types & 1U << i;
        if (!type) continue;
        if (type == NC_TYPE_OBJECT) {
            add_object(w, schema);
        } else if (type == NC_TYPE_ARRAY) {
            add_array(w, schema);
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
    uint32_t combinations = 0;
    while (is_known && combinations < schema->count && schema->keywords[combinations].id <= NC_ONE_OF) combinations++;
    bool has_plain = is_known && (shaped_types(schema) || (!combinations && schema->types != NC_TYPE_ANY));
    uint32_t parts = combinations + has_plain;
    if (parts == 0) {
        nc_buf_adds(w->out, "unknown");
        return;
    }
    w->open[w->depth++] = schema;
    bool is_intersection =
        parts > 1 || (combinations && schema->keywords->id == NC_ALL_OF && schema->keywords->value->array.count > 1);
    if (is_intersection) nc_buf_addc(w->out, '(');
    if (has_plain) add_plain_types(w, schema);
    for (uint32_t i = 0; i < combinations; i++) {
        if (i || has_plain) nc_buf_adds(w->out, ") & (");
        add_combination(w, &schema->keywords[i]);
    }
    if (is_intersection) nc_buf_addc(w->out, ')');
    w->depth--;
}

void nc_schema_write_type(nc_buf *out, const nc_schema *schema) {
    add_type(&(writer){out, out->len + LONGEST_COMMENT}, schema);
}

static bool needs_arguments(const nc_schema *schema) {
    nc_arena arena = nc_arena_make(NULL);
    nc_meter meter = nc_allowance(STEPS_TO_TRY);
    bool passes = nc_schema_check(schema, &(nc_json){NC_JSON_OBJECT}, NULL, &(nc_work){&arena, &meter});
    nc_arena_dispose(&arena);
    return !passes;
}

/* Returns the length of the leading segments, with their dots, that can be namespaces. Scripts can reach the rest as
 * one property. */
static size_t namespace_length(nacre_str name) {
    size_t len = 0;
    for (nacre_str rest = name, segment; nc_str_split(&segment, &rest, '.') && rest.ptr && can_be_declared(segment);)
        len += segment.len + 1;
    return len;
}

/* Namespaces merge, so any number of these make one valid file. */
void nc_tool_write_declaration(nc_buf *out, const nc_tool *tool) {
    size_t outer = namespace_length(tool->name);
    nacre_str key = nc_str_from(tool->name, outer);
    bool is_plain = can_be_declared(key);
    nc_buf_addf(out, "declare namespace tools%s%.*s {\n", outer ? "." : "", outer ? (int)outer - 1 : 0, tool->name.ptr);
    add_comment(out, tool->description, NULL);
    if (tool->description.len && out->status == NACRE_OK) out->ptr[out->len - 1] = '\n';
    nc_buf_addf(out, "function %s(args", is_plain ? key.ptr : "call");
    nc_buf_adds(out, !tool->input ? "?: object" : needs_arguments(tool->input) ? ": " : "?: ");
    if (tool->input) add_type(&(writer){out, out->len + LARGEST_TYPE, .has_comments = true}, tool->input);
    nc_buf_adds(out, "): Promise<");
    add_type(&(writer){out, out->len + LARGEST_TYPE, .has_comments = true}, tool->output);
    nc_buf_adds(out, is_plain ? ">;" : ">;\nexport { call as ");
    if (!is_plain) (is_identifier(key) ? nc_buf_add : nc_json_write_string)(out, key);
    nc_buf_adds(out, is_plain ? "\n}" : " };\n}");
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
