/* RegExp.$1 and its like, which tell of the latest match. */

enum { NC_KEPT_GROUPS = 10, NC_INPUT = NC_KEPT_GROUPS, NC_BEFORE_MATCH, NC_AFTER_MATCH };

static struct {
    JSString *input;
    int count;
    int bounds[2 * NC_KEPT_GROUPS]; /* both 0 for a group that took no part */
} nc_last_match;

static void nc_note_match(JSContext *ctx, JSString *input, uint8_t *const *captures, int count) {
    JSStackFrame *frame = ctx->rt->current_stack_frame;
    while (frame && !JS_GetFunctionBytecode(frame->cur_func)) frame = frame->prev_frame;
    if (!frame || nc_is_hidden_frame(ctx, frame)) return; /* or console.log() would change them */
    js_dup(JS_MKPTR(JS_TAG_STRING, input));
    if (nc_last_match.input) JS_FreeValue(ctx, JS_MKPTR(JS_TAG_STRING, nc_last_match.input));
    nc_last_match.input = input;
    nc_last_match.count = min_int(count, NC_KEPT_GROUPS);
    const uint8_t *start = strv(input);
    for (int i = 0; i < 2 * nc_last_match.count; i++)
        nc_last_match.bounds[i] =
            captures[i & ~1] && captures[i | 1] ? (captures[i] - start) >> input->is_wide_char : 0;
}

static JSValue nc_get_match_part(JSContext *ctx, JSValueConst self, int part) {
    JSString *input = nc_last_match.input;
    const int *bounds = nc_last_match.bounds;
    if (!input || (part < NC_KEPT_GROUPS && part >= nc_last_match.count)) return js_empty_string(ctx->rt);
    if (part < NC_KEPT_GROUPS) return js_sub_string(ctx, input, bounds[2 * part], bounds[2 * part + 1]);
    return js_sub_string(ctx, input, part == NC_AFTER_MATCH ? bounds[1] : 0,
                         part == NC_BEFORE_MATCH ? bounds[0] : (int)input->len);
}

static void nc_add_match_properties(JSContext *ctx) {
#define NC_PART(name, part) JS_CGETSET_MAGIC_DEF(name, nc_get_match_part, NULL, part)
    static const JSCFunctionListEntry parts[] = {
        NC_PART("lastMatch", 0),
        NC_PART("$&", 0),
        NC_PART("$1", 1),
        NC_PART("$2", 2),
        NC_PART("$3", 3),
        NC_PART("$4", 4),
        NC_PART("$5", 5),
        NC_PART("$6", 6),
        NC_PART("$7", 7),
        NC_PART("$8", 8),
        NC_PART("$9", 9),
        NC_PART("input", NC_INPUT),
        NC_PART("leftContext", NC_BEFORE_MATCH),
        NC_PART("rightContext", NC_AFTER_MATCH),
    };
    JS_SetPropertyFunctionList(ctx, ctx->regexp_ctor, parts, countof(parts));
}
