/* QuickJS itself, with the hooks that patches/quickjs.patch calls and the few things that need its internals. */
#include "js/engine.h"

#include "runtime/sys.h"

#define NC_JUMPED() nc_jumped()
/* With cases of their own for 0 and 255 the opcode switch spans a whole byte. It then needs no range check, and the
 * native compiler can copy it to the end of each opcode. */
#define NC_OUTERMOST_OPCODES \
    case 0: abort();         \
    case 255: __builtin_trap();
#define NC_STACK_IS_LOW(stack_pointer) nc_stack_is_low(stack_pointer)

struct JSParseState;
static bool nc_forget_declaration(JSContext *ctx, JSAtom name, int flags);
static bool nc_is_script_body(struct JSParseState *parser);
static int nc_parse_script_return(struct JSParseState *parser);

#include "quickjs.c"

/* Within one script the parser refuses a second declaration. Across scripts, the later one replaces the earlier.
 * Returns true if the declaration needs no further check. */
static bool nc_forget_declaration(JSContext *ctx, JSAtom name, int flags) {
    delete_property(ctx, JS_VALUE_GET_OBJ(ctx->global_var_obj), name);
    JSShapeProperty *global = find_own_property1(JS_VALUE_GET_OBJ(ctx->global_obj), name);
    /* A `let` hides an earlier `var` or function, but never `undefined` and its like. */
    return (flags & DEFINE_GLOBAL_LEX_VAR) && global && (global->flags & JS_PROP_WRITABLE);
}

static bool nc_is_script_body(JSParseState *parser) {
    const JSFunctionDef *function = parser->cur_func;
    return function->is_eval && function->eval_type == JS_EVAL_TYPE_GLOBAL && function->func_kind == JS_FUNC_ASYNC;
}

static int nc_parse_script_return(JSParseState *parser) {
    if (next_token(parser)) return -1;
    int next = parser->token.val;
    if (next == ';' || next == '}' || next == TOK_EOF || parser->got_lf)
        emit_op(parser, OP_undefined);
    else if (js_parse_expr(parser))
        return -1;
    emit_op(parser, OP_object);
    emit_op(parser, OP_swap);
    emit_op(parser, OP_define_field);
    emit_atom(parser, JS_ATOM_return);
    emit_return(parser, true);
    return js_parse_expect_semi(parser);
}

void nc_js_seed_random(JSContext *ctx, uint64_t seed) { ctx->random_state = seed ? seed : 1; }

void nc_js_discard_jobs(JSContext *ctx) {
    while (!list_empty(&ctx->rt->job_list)) {
        JSJobEntry *job = list_entry(ctx->rt->job_list.next, JSJobEntry, link);
        list_del(&job->link);
        for (int i = 0; i < job->argc; i++) JS_FreeValue(ctx, job->argv[i]);
        js_free(ctx, job);
    }
}

void nc_js_interrupt_soon(JSContext *ctx) { ctx->interrupt_counter = 0; }

int nc_js_running_line(JSContext *ctx, JSAtom file) {
    for (const JSStackFrame *frame = ctx->rt->current_stack_frame; frame; frame = frame->prev_frame) {
        JSFunctionBytecode *function = JS_GetFunctionBytecode(frame->cur_func);
        int column;
        if (function && function->filename == file && frame->cur_pc)
            return find_line_num(ctx, function, (uint32_t)(frame->cur_pc - function->byte_code_buf - 1), &column);
    }
    return 0;
}

JSValue nc_js_take_thrown_stack(JSContext *ctx) {
    JSValue stack = ctx->error_back_trace;
    ctx->error_back_trace = JS_UNDEFINED;
    return stack;
}

JSValue nc_js_parse_bigint(JSContext *ctx, const char *digits, size_t size) {
    JSValue text = JS_NewStringLen(ctx, digits, size);
    return JS_IsException(text) ? text : JS_StringToBigIntErr(ctx, text);
}

JSValue nc_js_collection_data(JSContext *ctx, JSValueConst collection) {
    JSValue items = js_array_from(ctx, JS_UNDEFINED, 1, &collection);
    if (JS_IsException(items) || JS_IsSet(collection)) return items;
    JSValue object = js_object_fromEntries(ctx, JS_UNDEFINED, 1, vc(&items));
    JS_FreeValue(ctx, items);
    return object;
}

JSValue nc_js_unboxed(JSContext *ctx, JSValueConst object) {
    (void)ctx;
    const JSObject *box = JS_VALUE_GET_OBJ(object);
    int kind = box->class_id;
    bool is_box =
        kind == JS_CLASS_NUMBER || kind == JS_CLASS_STRING || kind == JS_CLASS_BOOLEAN || kind == JS_CLASS_BIG_INT;
    return is_box ? js_dup(box->u.object_data) : JS_UNDEFINED;
}

int nc_js_is_array(JSContext *ctx, JSValueConst value) { return js_is_array(ctx, value); }

bool nc_js_promise_is_handled(JSValueConst promise) {
    const JSPromiseData *data = JS_GetOpaque(promise, JS_CLASS_PROMISE);
    return data->is_handled;
}
