#include "gate/where.h"

#include "gate/number.h"
#include "gate/value.h"

enum { STEPS_PER_TEST = 8, SEARCH_PIECE = 1 << 16 };

const nc_json *nc_path_find(const nc_path *path, const nc_json *args, nc_work *work) {
    for (size_t i = 0; i < path->count; i++) args = nc_value_step(args, path->steps[i], work);
    return args;
}

static bool same_type(const nc_json *a, const nc_json *b) {
    return a->type == b->type || (nc_value_is_boolean(a) && nc_value_is_boolean(b));
}

/* Null names no type that the argument should have, so anything can be compared with it. */
static nc_truth equals(const nc_json *value, const nc_json *operand, nc_work *work) {
    if (!same_type(value, operand) && operand->type != NC_JSON_NULL) return NC_UNDECIDED;
    return nc_truth_of(nc_value_equal(value, operand, work));
}

static nc_truth is_in(const nc_json *value, const nc_json *list, nc_work *work) {
    bool names_a_type = false, names_its_type = false;
    for (uint32_t i = 0; i < list->array.count; i++) {
        const nc_json *item = &list->array.items[i];
        if (nc_value_equal(value, item, work)) return NC_YES;
        names_a_type |= item->type != NC_JSON_NULL;
        names_its_type |= same_type(value, item);
    }
    return names_a_type && !names_its_type ? NC_UNDECIDED : NC_NO;
}

static bool has_substring(nacre_str text, nacre_str part, nc_work *work) {
    size_t stride = NC_MAX(SEARCH_PIECE, part.len);
    for (size_t at = 0; at < text.len; at += stride) {
        size_t len = NC_MIN(text.len - at, stride + part.len);
        if (!nc_work_spend(work, len)) return false;
        if (memmem(text.ptr + at, len, part.ptr, part.len)) return true;
    }
    return part.len == 0;
}

static nc_truth contains(const nc_json *value, const nc_json *operand, nc_work *work) {
    if (value->type == NC_JSON_STRING && operand->type == NC_JSON_STRING)
        return nc_truth_of(has_substring(value->text, operand->text, work));
    if (value->type != NC_JSON_ARRAY) return NC_UNDECIDED;
    nc_truth truth = NC_NO;
    for (uint32_t i = 0; i < value->array.count && truth != NC_YES && nc_work_spend(work, 1); i++) {
        nc_truth item = equals(&value->array.items[i], operand, work);
        truth = NC_MAX(truth, item);
    }
    return truth;
}

static nc_truth test_order(const nc_where *test, const nc_json *value, nc_work *work) {
    if (value->type != NC_JSON_NUMBER || !nc_work_spend(work, value->text.len + test->operand->text.len))
        return NC_UNDECIDED;
    int order = nc_number_cmp(value->text, test->operand->text);
    if (order == 0) return nc_truth_of(test->kind == NC_TEST_LE || test->kind == NC_TEST_GE);
    return nc_truth_of((order < 0) == (test->kind == NC_TEST_LT || test->kind == NC_TEST_LE));
}

static nc_truth test_affix(const nc_where *test, const nc_json *value, nc_work *work) {
    nacre_str affix = test->operand->text;
    if (value->type != NC_JSON_STRING || !nc_work_spend_bytes(work, affix.len)) return NC_UNDECIDED;
    if (value->text.len < affix.len) return NC_NO;
    size_t start = test->kind == NC_TEST_STARTS_WITH ? 0 : value->text.len - affix.len;
    return nc_truth_of(nc_str_starts(nc_str_from(value->text, start), affix));
}

static nc_truth test_location(const nc_where *test, const nc_json *value, nc_work *work) {
    if (value->type != NC_JSON_STRING) return NC_UNDECIDED;
    bool is_list = test->operand->type == NC_JSON_ARRAY;
    nc_truth truth = NC_NO;
    for (uint32_t i = 0; i < (is_list ? test->operand->array.count : 1) && truth != NC_YES; i++) {
        nacre_str wanted = is_list ? test->operand->array.items[i].text : test->operand->text;
        if (!nc_work_spend(work, 4 * (wanted.len + NC_MIN(value->text.len, NC_LOCATION_MAX)))) return NC_UNDECIDED;
        nc_truth one = (test->kind == NC_TEST_HOST ? nc_host_matches : nc_is_under)(wanted, value->text);
        truth = NC_MAX(truth, one);
    }
    return truth;
}

static nc_truth all_parts(const nc_where *node, const nc_json *value, nc_work *work) {
    nc_truth truth = NC_YES;
    for (uint32_t i = 0; i < node->count && truth != NC_NO; i++) {
        nc_truth part = nc_where_test(&node->parts[i], value, work);
        truth = NC_MIN(truth, part);
    }
    return truth;
}

static nc_truth any_part(const nc_where *node, const nc_json *value, nc_work *work) {
    nc_truth truth = NC_NO;
    for (uint32_t i = 0; i < node->count && truth != NC_YES; i++) {
        nc_truth part = nc_where_test(&node->parts[i], value, work);
        truth = NC_MAX(truth, part);
    }
    return truth;
}

static nc_truth test_each(const nc_where *test, const nc_json *value, nc_work *work) {
    if (value->type != NC_JSON_ARRAY) return NC_UNDECIDED;
    nc_truth truth = NC_YES;
    for (uint32_t i = 0; i < value->array.count && truth != NC_NO && !work->halt; i++) {
        nc_truth item = all_parts(test, &value->array.items[i], work);
        truth = NC_MIN(truth, item);
    }
    return truth;
}

static nc_truth evaluate(const nc_where *node, const nc_json *value, nc_work *work) {
    if (node->kind == NC_TEST_EXISTS) return nc_truth_of((value != NULL) == (node->operand->type == NC_JSON_TRUE));
    if (!value) return NC_UNDECIDED;
    switch (node->kind) {
    case NC_TEST_EQ: return equals(value, node->operand, work);
    case NC_TEST_NE: return nc_truth_not(equals(value, node->operand, work));
    case NC_TEST_LT:
    case NC_TEST_LE:
    case NC_TEST_GT:
    case NC_TEST_GE: return test_order(node, value, work);
    case NC_TEST_IN: return is_in(value, node->operand, work);
    case NC_TEST_NOT_IN: return nc_truth_not(is_in(value, node->operand, work));
    case NC_TEST_STARTS_WITH:
    case NC_TEST_ENDS_WITH: return test_affix(node, value, work);
    case NC_TEST_CONTAINS: return contains(value, node->operand, work);
    case NC_TEST_HOST:
    case NC_TEST_UNDER: return test_location(node, value, work);
    case NC_TEST_EACH: return test_each(node, value, work);
    case NC_WHERE_ARGUMENT: return all_parts(node, nc_path_find(&node->path, value, work), work);
    case NC_WHERE_ALL: return all_parts(node, value, work);
    case NC_WHERE_NOT: return nc_truth_not(all_parts(node, value, work));
    case NC_WHERE_ANY: return any_part(node, value, work);
    default: return NC_UNDECIDED;
    }
}

nc_truth nc_where_test(const nc_where *where, const nc_json *args, nc_work *work) {
    nc_truth truth = nc_work_spend(work, STEPS_PER_TEST) ? evaluate(where, args, work) : NC_UNDECIDED;
    return work->halt ? NC_UNDECIDED : truth;
}

size_t nc_where_count_misses(const nc_where *where, const nc_json *args, nc_work *work) {
    size_t misses = 0;
    for (uint32_t i = 0; i < where->count; i++) misses += nc_where_test(&where->parts[i], args, work) != NC_YES;
    return misses;
}

static const nc_where *first_miss(const nc_where *node, const nc_json *value, nc_work *work) {
    for (uint32_t i = 0; i < node->count; i++)
        if (nc_where_test(&node->parts[i], value, work) != NC_YES) return &node->parts[i];
    return NULL;
}

static void add_requirement(nc_buf *out, const nc_where *test) {
    static const char *const phrases[] = {
        [NC_TEST_EQ] = "be ",
        [NC_TEST_NE] = "not be ",
        [NC_TEST_LT] = "be less than ",
        [NC_TEST_LE] = "be at most ",
        [NC_TEST_GT] = "be more than ",
        [NC_TEST_GE] = "be at least ",
        [NC_TEST_IN] = "be one of ",
        [NC_TEST_NOT_IN] = "be none of ",
        [NC_TEST_STARTS_WITH] = "start with ",
        [NC_TEST_ENDS_WITH] = "end with ",
        [NC_TEST_CONTAINS] = "contain ",
        [NC_TEST_HOST] = "be a URL whose host is ",
        [NC_TEST_UNDER] = "be under ",
        [NC_TEST_EACH] = "be a list whose items pass ",
    };
    if (test->kind == NC_TEST_EXISTS) {
        nc_buf_adds(out, test->operand->type == NC_JSON_TRUE ? "be given" : "be left out");
    } else if (test->kind <= NC_TEST_EACH) {
        nc_buf_adds(out, phrases[test->kind]);
        nc_value_show(out, test->operand);
    }
}

/* Goes on from the argument's name. */
static void explain_tests(nc_buf *out, const nc_where *node, const nc_json *value, nc_work *work) {
    const nc_where *test = first_miss(node, value, work);
    if (!test) return;
    bool is_about_items = test->kind == NC_TEST_EACH && value && value->type == NC_JSON_ARRAY;
    for (uint32_t i = 0; is_about_items && i < value->array.count; i++) {
        if (!first_miss(test, &value->array.items[i], work)) continue;
        nc_buf_addf(out, "[%u]", i);
        explain_tests(out, test, &value->array.items[i], work);
        return;
    }
    nc_buf_adds(out, value ? " is " : " is missing");
    if (value) nc_value_show(out, value);
    nc_buf_adds(out, ", but must ");
    add_requirement(out, test);
    if (!value || nc_where_test(test, value, work) != NC_UNDECIDED) return;
    if (value->type != NC_JSON_STRING || (test->kind != NC_TEST_HOST && test->kind != NC_TEST_UNDER))
        nc_buf_adds(out, " (it has the wrong type, and nothing is converted)");
    else if (test->kind == NC_TEST_HOST)
        nc_buf_adds(out, " (write it plainly, as https://host/path, with no user name or escapes in the host)");
    else
        nc_buf_adds(out, " (begin it exactly so, and use no \"..\", backslash, or escaped dot or slash)");
}

void nc_where_explain(nc_buf *out, const nc_where *where, const nc_json *args, nc_work *work) {
    const nc_where *miss = first_miss(where, args, work);
    if (!miss) return;
    if (miss->kind == NC_WHERE_ARGUMENT) {
        nc_buf_add(out, miss->path.text);
        explain_tests(out, miss, nc_path_find(&miss->path, args, work), work);
        return;
    }
    nc_buf_adds(out, miss->kind == NC_WHERE_NOT ? "the arguments must not match " : "the arguments must match one of ");
    nc_value_show(out, miss->operand);
    if (nc_where_test(miss, args, work) == NC_UNDECIDED)
        nc_buf_adds(out, " (an argument named there is missing, has the wrong type or is not written plainly)");
}
