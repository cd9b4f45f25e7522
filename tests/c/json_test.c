/* The JSON reader, and the messages for a bad policy. */
#include "base/json.h"
#include "check.h"

/* Gives the text written out again, or the problem. */
static void check_reading(const char *text, bool relaxed, const char *want) {
    check_row("%.100s", text);
    nc_heap heap = nc_heap_make(SIZE_MAX);
    nc_arena arena = nc_arena_make(&heap);
    nc_buf out = nc_buf_make(&heap, SIZE_MAX);
    nc_json_reader reader = {.arena = &arena, .relaxed = relaxed};
    nc_json value;
    if (nc_json_parse(&value, &reader, nacre_cstr(text)) == NACRE_OK)
        nc_json_write(&out, &value, NULL);
    else
        nc_buf_addf(&out, "%zu: %s", reader.problem_offset, reader.problem);
    CHECK_HAS(nc_buf_str(&out), want);
    nc_buf_dispose(&out);
    nc_arena_dispose(&arena);
    CHECK_INT(heap.used, 0);
}

TEST(strict_reading) {
    static const char *const rows[][2] = {
        {" [1, -0.50e+3, 123456789012345678901234567890, {}, []] ",
         "[1,-0.50e+3,123456789012345678901234567890,{},[]]"},
        {"\"\\u00e9\\ud83d\\ude00\\/\\u0000\\t\"", "\"é😀/\\u0000\\t\""},
        {"", "0: the text ends too soon"},
        {"[1,]", "3: expected a value"},
        {"01", "1: there is more text"},
        {"1.e3", "2: expected a digit"},
        {"NaN", "0: expected a value"},
        {"{a: 1}", "1: expected a key in double quotes"},
        {"[1] // c", "4: there is more text"},
        {"\"a\nb\"", "2: a string has a line break"},
        {"\"\\ud800x\"", "half of a surrogate pair"},
        {"\"\xED\xA0\x80\"", "1: the text is not UTF-8"},
        {"\"\xC0\xAF\"", "1: the text is not UTF-8"},
        {"{\"a\":1,\"\\u0061\":2}", "7: this key appears twice"},
        {"{\"a\":0,\"b\":0,\"c\":0,\"d\":0,\"e\":0,\"f\":0,\"g\":0,\"h\":0,\"i\":0,\"c\":0}",
         "55: this key appears twice"},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) check_reading(rows[i][0], false, rows[i][1]);
}

TEST(relaxed_reading) {
    check_reading("\xEF\xBB\xBF// a\r\n{\"a\": [1, /* b */ 2,], \"//\": 3,}\r\n// c", true, "{\"a\":[1,2],\"//\":3}");
    check_reading("[1,,]", true, "3: expected a value");
    check_reading("1 /* open", true, "2: this comment is never closed");
}

TEST(depth_is_bounded) {
    char text[2 * NC_JSON_MAX_DEPTH + 3] = "";
    memset(text, '[', NC_JSON_MAX_DEPTH + 1);
    memset(text + NC_JSON_MAX_DEPTH + 1, ']', NC_JSON_MAX_DEPTH);
    check_reading(text + 1, false, "[[]]");
    check_reading(text, false, "256: values are nested more than 256 deep");
}

TEST(every_key_of_a_large_object_is_found) {
    nc_buf text = nc_buf_make(NULL, SIZE_MAX);
    for (int i = 0; i < 1000; i++) nc_buf_addf(&text, "%c\"%d\":%d", i ? ',' : '{', i * 7919 % 1000, i * 7919 % 1000);
    nc_buf_addc(&text, '}');
    nc_arena arena = nc_arena_make(NULL);
    nc_json object;
    CHECK_INT(nc_json_parse(&object, &(nc_json_reader){.arena = &arena}, nc_buf_str(&text)), NACRE_OK);
    for (uint32_t i = 0; i < object.object.count; i++)
        CHECK(nc_json_find(&object, object.object.members[i].key) == &object.object.members[i].value);
    CHECK(!nc_json_get(&object, "1000"));
    nc_arena_dispose(&arena);
    nc_buf_dispose(&text);
}

TEST(a_bad_policy_is_refused_with_its_place_and_a_fix) {
    static const char *const rows[][2] = {
        {"{\n  \"limts\": {}}", "p.json:2:3: unknown key \"limts\"; did you mean \"limits\"?"},
        {"{\"limits\": {\"cpu\": 1}}", "p.json:1:13: limits: unknown key \"cpu\"; did you mean \"cpu_ms\"?"},
        {"{\"limits\": {\"cpu_ms\": \"5\"}}",
         "p.json:1:23: limits.cpu_ms: expected a number, not a string; write it without quotes"},
        {"{\"limits\": {\"cpu_ms\": -1}}", "p.json:1:23: limits.cpu_ms: expected a whole number, zero or more"},
        {"{\"env\": {\"PORT\": 80}}", "p.json:1:18: env.PORT: expected a string, not a number; put it in quotes"},
        {"{\"env\": {\"A=B\": \"\"}}", "p.json:1:17: env.A=B: a variable needs a name without \"=\""},
        {"{\"grants\": {}}", "p.json:1:12: grants: expected a list, not an object; put it in [ ]"},
        {"{\"guards\": {}}", "p.json:1:12: guards: expected"},
        {"{\"env\": {} \"limits\": {}}", "p.json:1:12: expected a comma or }"},
        {"\xFF\xFE{", "p.json:1:1: the text is UTF-16; save it as UTF-8"},
        {"", "p.json:1:1: the text ends too soon"},
    };
    for (size_t i = 0; i < NC_COUNT(rows); i++) {
        check_row("%s", rows[i][0]);
        nacre_sandbox *sandbox;
        nacre_options options = {sizeof options, nacre_cstr(rows[i][0]), NC_LIT("p.json")};
        CHECK_INT(nacre_sandbox_new(&sandbox, &options, &check_error), NACRE_ECONFIG);
        CHECK_HAS(nacre_cstr(check_error.message), rows[i][1]);
    }
}
