#include "cli/token_policy.h"

#include <inttypes.h>

#include "base/document.h"
#include "cli/settings.h"
#include "tools/read.h"

enum { LARGEST_POLICY_FILE = 1 << 20 };

/* Also loads it into a sandbox, so that a mistake is found now and named by its line. */
static nacre_status load_file(nc_document *out, nacre_sandbox **trial, nc_arena *arena, const char *path,
                              nacre_error *err) {
    nc_buf text = nc_buf_make(NULL, LARGEST_POLICY_FILE);
    nacre_status status = path ? nc_read_file(&text, path, err) : NACRE_OK;
    if (status == NACRE_OK)
        status =
            nc_document_parse(out, arena, nacre_cstr(path ? path : ""), path ? nc_buf_str(&text) : NC_LIT("{}"), err);
    nc_buf_dispose(&text);
    if (status == NACRE_OK)
        status = nc_document_keys(out, &out->root, nc_token_policy_keys, NC_COUNT(nc_token_policy_keys), err);
    if (status != NACRE_OK) return status;
    return nacre_sandbox_new(trial, &(nacre_options){sizeof(nacre_options), out->source, out->name}, err);
}

static nacre_status apply_all(nacre_sandbox *trial, const char *option, nc_setting_fn *apply, const char *const *values,
                              nacre_error *err) {
    for (nacre_error problem; *values; values++)
        if (apply(trial, *values, &problem) != NACRE_OK)
            return nc_fail(err, NACRE_EINVAL, "%s %.*s: %s", option, NC_FMT(nacre_cstr(*values)), problem.message);
    return NACRE_OK;
}

static void begin_item(nc_buf *out) {
    if (out->len && out->ptr[out->len - 1] != '[' && out->ptr[out->len - 1] != '{') nc_buf_addc(out, ',');
}

static void begin_member(nc_buf *out, nacre_str key) {
    begin_item(out);
    nc_json_write_string(out, key);
    nc_buf_addc(out, ':');
}

static void write_grants(nc_buf *out, const nc_json *grants, const char *const *allowed) {
    if (!grants && !*allowed) return;
    nc_buf_adds(out, "\"grants\":[");
    for (uint32_t i = 0; grants && i < grants->array.count; i++) {
        begin_item(out);
        nc_json_write(out, &grants->array.items[i], NULL);
    }
    for (; *allowed; allowed++) {
        begin_item(out);
        nc_buf_adds(out, "{\"tool\":");
        nc_json_write_string(out, nacre_cstr(*allowed));
        nc_buf_addc(out, '}');
    }
    nc_buf_addc(out, ']');
}

static nacre_str name_of(const char *pair) { return (nacre_str){pair, strcspn(pair, "=")}; }

static bool is_named(nacre_str name, const char *const *pairs) {
    while (*pairs && !nc_str_eq(name_of(*pairs), name)) pairs++;
    return *pairs != NULL;
}

static void write_limit(nc_buf *out, const nacre_sandbox *trial, nacre_str name) {
    begin_member(out, name);
    int64_t value = nacre_sandbox_limit(trial, name);
    if (value == NACRE_UNLIMITED)
        nc_buf_adds(out, "null");
    else
        nc_buf_addf(out, "%" PRId64, value);
}

static void write_limits(nc_buf *out, const nacre_sandbox *trial, const nc_json *limits, const char *const *pairs) {
    if (!limits && !*pairs) return;
    begin_member(out, NC_LIT("limits"));
    nc_buf_addc(out, '{');
    for (uint32_t i = 0; limits && i < limits->object.count; i++)
        if (!is_named(limits->object.members[i].key, pairs)) write_limit(out, trial, limits->object.members[i].key);
    for (; *pairs; pairs++)
        if (!is_named(name_of(*pairs), pairs + 1)) write_limit(out, trial, name_of(*pairs));
    nc_buf_addc(out, '}');
}

static void copy_section(nc_buf *out, const nc_json *policy, const char *key) {
    if (!nc_json_get(policy, key)) return;
    begin_member(out, nacre_cstr(key));
    nc_json_write(out, nc_json_get(policy, key), NULL);
}

static nacre_status merge(nc_json *out, nc_arena *arena, const nc_json *file, const nc_policy_parts *parts,
                          const nacre_sandbox *trial, bool keeps_tools, nacre_error *err) {
    static const char *const everything[] = {"**", NULL};
    const nc_json *grants = nc_json_get(file, "grants");
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addc(&text, '{');
    write_grants(&text, grants, keeps_tools && !grants && !*parts->allowed ? everything : parts->allowed);
    copy_section(&text, file, "guards");
    write_limits(&text, trial, nc_json_get(file, "limits"), parts->limits);
    copy_section(&text, file, "env");
    nc_buf_addc(&text, '}');
    nc_document merged;
    nacre_status status =
        text.status ? nc_out_of_memory(err) : nc_document_parse(&merged, arena, NC_LIT(""), nc_buf_str(&text), err);
    if (status == NACRE_OK) *out = merged.root;
    nc_buf_dispose(&text);
    return status;
}

static nacre_status check_lower(const nc_json *limits, const nacre_sandbox *trial, const nc_json *earlier_policy,
                                nacre_error *err) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    nc_json_write(&text, earlier_policy, NULL);
    nacre_sandbox *earlier = NULL;
    nacre_status status = nacre_sandbox_new(&earlier, &(nacre_options){sizeof(nacre_options), nc_buf_str(&text)}, err);
    for (uint32_t i = 0; status == NACRE_OK && i < limits->object.count; i++) {
        nacre_str name = limits->object.members[i].key;
        if (nc_json_find(nc_json_get(earlier_policy, "limits"), name) &&
            nacre_sandbox_limit(trial, name) > nacre_sandbox_limit(earlier, name))
            status = nc_fail(err, NACRE_EINVAL, "narrowing cannot raise the limit %.*s, which is %" PRId64,
                             NC_FMT(name), nacre_sandbox_limit(earlier, name));
    }
    nacre_sandbox_free(earlier);
    nc_buf_dispose(&text);
    return status;
}

nacre_status nc_token_policy_make(nc_json *out, nc_arena *arena, const nc_policy_parts *parts, const nc_token *narrowed,
                                  nacre_error *err) {
    nc_document file;
    nacre_sandbox *trial = NULL;
    nacre_status status = load_file(&file, &trial, arena, parts->file, err);
    if (status == NACRE_OK) status = apply_all(trial, "--allow", nc_set_grant, parts->allowed, err);
    if (status == NACRE_OK) status = apply_all(trial, "--limit", nc_set_limit, parts->limits, err);
    if (status == NACRE_OK) status = merge(out, arena, &file.root, parts, trial, narrowed != NULL, err);
    const nc_json *limits = status == NACRE_OK ? nc_json_get(out, "limits") : NULL;
    for (size_t i = 0; limits && narrowed && status == NACRE_OK && i < narrowed->count; i++)
        status = check_lower(limits, trial, &narrowed->blocks[i].policy, err);
    nacre_sandbox_free(trial);
    return status;
}
