/* Reads a `where`. A test that could never be decided is an error here, not a surprise later. */
#include "gate/names.h"
#include "gate/number.h"
#include "gate/value.h"
#include "gate/where.h"

static const char *const test_names[] = {"eq",       "ne",     "lt",     "le",          "gt",
                                         "ge",       "in",     "not_in", "starts_with", "ends_with",
                                         "contains", "exists", "host",   "under",       "each"};
_Static_assert(NC_COUNT(test_names) == NC_TEST_EACH + 1, "a name for each test");

static nacre_status expect(const nc_loader *loader, const nc_json *value, nc_json_type type) {
    return nc_document_expect(loader->document, value, type, loader->err);
}

nacre_status nc_count_load(int64_t *out, const nc_loader *loader, const nc_json *value) {
    nacre_status status = expect(loader, value, NC_JSON_NUMBER);
    if (status != NACRE_OK) return status;
    nc_number number = nc_number_read(value->text);
    if (number.negative || number.exponent < 0 || nc_number_cmp(value->text, NC_LIT("9223372036854775807")) > 0)
        return nc_loader_fail(loader, value, "expected a whole number, zero or more");
    *out = nc_number_to_count(value->text);
    return NACRE_OK;
}

nacre_status nc_pattern_load(nacre_str *out, const nc_loader *loader, const nc_json *value) {
    if (value->type == NC_JSON_ARRAY)
        return nc_loader_fail(loader, value, "expected one pattern, not a list; write a rule for each");
    nacre_status status = expect(loader, value, NC_JSON_STRING);
    if (status != NACRE_OK) return status;
    nacre_error problem;
    if (nc_pattern_check(value->text, &problem) != NACRE_OK)
        return nc_loader_fail(loader, value, "%s", problem.message);
    *out = value->text;
    return NACRE_OK;
}

nacre_status nc_path_load(nc_path *out, const nc_loader *loader, const nc_json_member *member) {
    bool is_pointer = nc_str_starts(member->key, NC_LIT("/"));
    char separator = is_pointer ? '/' : '.';
    nacre_str rest = nc_arena_copy(loader->arena, nc_str_from(member->key, is_pointer));
    size_t count = 1;
    for (size_t i = 0; i < rest.len; i++) count += rest.ptr[i] == separator;
    *out = (nc_path){member->key, nc_arena_alloc(loader->arena, count, sizeof(nacre_str)), count};
    if (!rest.ptr || !out->steps) return nc_out_of_memory(loader->err);
    for (nacre_str *step = out->steps; nc_str_split(step, &rest, separator); step++) {
        if (is_pointer && !nc_pointer_unescape((char *)step->ptr, &step->len))
            return nc_loader_fail(loader, &member->value, "in a JSON Pointer, write ~ as ~0 and / as ~1");
        if (is_pointer) continue;
        if (step->len == 0)
            return nc_loader_fail(loader, &member->value,
                                  "this path has an empty step; for an awkward name write a JSON Pointer: \"/a.b\"");
        if (nc_str_has(*step, '[') || nc_str_is(*step, "*"))
            return nc_loader_fail(loader, &member->value,
                                  "write \"list.0\" for one item, the test \"each\" for all, or a JSON Pointer");
    }
    return NACRE_OK;
}

static nacre_status make_parts(nc_where *node, const nc_loader *loader) {
    node->count = nc_value_size(node->operand);
    node->parts = nc_arena_alloc(loader->arena, node->count, sizeof *node->parts);
    return node->parts ? NACRE_OK : nc_out_of_memory(loader->err);
}

static nacre_status check_location(const nc_loader *loader, nc_where_kind kind, const nc_json *value) {
    nacre_status status = expect(loader, value, NC_JSON_STRING);
    if (status != NACRE_OK) return status;
    if (kind == NC_TEST_HOST && !nc_host_pattern_is_valid(value->text))
        return nc_loader_fail(loader, value,
                              "expected a host such as \"example.com\" or \"*.example.com\", in ASCII and with no "
                              "scheme, port or path; for those, use \"under\"");
    if (kind == NC_TEST_UNDER && !nc_root_is_valid(value->text))
        return nc_loader_fail(loader, value,
                              "expected a folder such as \"/data\" or \"https://example.com/api\", with no wildcard, "
                              "\"..\", backslash or query");
    return NACRE_OK;
}

static nacre_status check_locations(const nc_loader *loader, nc_where_kind kind, const nc_json *operand) {
    if (operand->type != NC_JSON_ARRAY || operand->array.count == 0) return check_location(loader, kind, operand);
    nacre_status status = NACRE_OK;
    for (uint32_t i = 0; status == NACRE_OK && i < operand->array.count; i++)
        status = check_location(loader, kind, &operand->array.items[i]);
    return status;
}

static nacre_status load_tests(nc_where *node, const nc_loader *loader);

static nacre_status load_test(nc_where *test, const nc_loader *loader, const nc_json_member *member) {
    size_t kind = 0;
    while (kind < NC_TEST_EACH && !nc_str_is(member->key, test_names[kind])) kind++;
    *test = (nc_where){.kind = (nc_where_kind)kind, .operand = &member->value};
    switch (test->kind) {
    case NC_TEST_LT:
    case NC_TEST_LE:
    case NC_TEST_GT:
    case NC_TEST_GE: return expect(loader, test->operand, NC_JSON_NUMBER);
    case NC_TEST_IN:
    case NC_TEST_NOT_IN: return expect(loader, test->operand, NC_JSON_ARRAY);
    case NC_TEST_STARTS_WITH:
    case NC_TEST_ENDS_WITH: return expect(loader, test->operand, NC_JSON_STRING);
    case NC_TEST_EXISTS: return expect(loader, test->operand, NC_JSON_TRUE);
    case NC_TEST_HOST:
    case NC_TEST_UNDER: return check_locations(loader, test->kind, test->operand);
    case NC_TEST_EACH: return load_tests(test, loader);
    default: return NACRE_OK;
    }
}

static nacre_status load_tests(nc_where *node, const nc_loader *loader) {
    const nc_json *tests = node->operand;
    if (tests->type != NC_JSON_OBJECT || tests->object.count == 0)
        return nc_loader_fail(loader, tests, "expected an object of tests, such as %s",
                              tests->type == NC_JSON_ARRAY ? "{\"in\": [1, 2]}" : "{\"eq\": 5} or {\"le\": 100}");
    nacre_status status = nc_document_keys(loader->document, tests, test_names, NC_COUNT(test_names), loader->err);
    if (status == NACRE_OK) status = make_parts(node, loader);
    for (uint32_t i = 0; status == NACRE_OK && i < node->count; i++)
        status = load_test(&node->parts[i], loader, &tests->object.members[i]);
    return status;
}

static nacre_status load_alternatives(nc_where *node, const nc_loader *loader) {
    nacre_status status = expect(loader, node->operand, NC_JSON_ARRAY);
    if (status == NACRE_OK) status = make_parts(node, loader);
    if (status == NACRE_OK && node->count == 0)
        return nc_loader_fail(loader, node->operand, "an empty list never holds; add a condition");
    for (uint32_t i = 0; status == NACRE_OK && i < node->count; i++)
        status = nc_where_load(&node->parts[i], loader, &node->operand->array.items[i]);
    return status;
}

static nacre_status load_member(nc_where *node, const nc_loader *loader, const nc_json_member *member) {
    nacre_status status;
    if (nc_str_is(member->key, "not")) {
        status = nc_where_load(node, loader, &member->value);
        node->kind = NC_WHERE_NOT;
        return status;
    }
    *node = (nc_where){.kind = nc_str_is(member->key, "any_of") ? NC_WHERE_ANY : NC_WHERE_ARGUMENT,
                       .operand = &member->value};
    if (node->kind == NC_WHERE_ANY) return load_alternatives(node, loader);
    status = nc_path_load(&node->path, loader, member);
    return status == NACRE_OK ? load_tests(node, loader) : status;
}

nacre_status nc_where_load(nc_where *out, const nc_loader *loader, const nc_json *where) {
    *out = (nc_where){.kind = NC_WHERE_ALL, .operand = where};
    if (!where) return NACRE_OK;
    nacre_status status = expect(loader, where, NC_JSON_OBJECT);
    if (status == NACRE_OK) status = make_parts(out, loader);
    for (uint32_t i = 0; status == NACRE_OK && i < out->count; i++)
        status = load_member(&out->parts[i], loader, &where->object.members[i]);
    return status;
}
