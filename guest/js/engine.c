/* QuickJS itself, with the hooks that patches/quickjs.patch calls and the few things that need its internals. */
#include "js/engine.h"

#include "intl/intl.h"
#include "js/decimals.h"
#include "js/json.h"
#include "js/powers.h"
#include "runtime/sys.h"

#define NC_JUMPED() nc_jumped()
/* With cases of their own for 0 and 255 the opcode switch spans a whole byte. It then needs no range check, and the
 * native compiler can copy it to the end of each opcode. */
#define NC_OUTERMOST_OPCODES \
    case 0: abort();         \
    case 255: __builtin_trap();
#define NC_STACK_IS_LOW(stack_pointer) nc_stack_is_low(stack_pointer)
#define NC_SCOPE(ctx, function) ((function)->nc_is_script ? JS_VALUE_GET_OBJ((ctx)->global_var_obj) : nc_empty_scope)

enum {
    NC_LONGEST_UNMETERED = 512, /* bytes of bytecode */
    NC_MOST_ARGUMENTS = 1 << 17 /* as in Math.max(...list); about what V8 has stack for */
};

/* Small until the start image is taken, whose last arena of each size is mostly empty. */
static size_t nc_arena_size = 1024;

struct JSFunctionDef;
struct JSParseState;
struct JSStackFrame;
struct JSString;
struct ValueSlot;

static struct JSObject *nc_empty_scope;
static bool nc_is_compiling_script(void);
static bool nc_note_function(JSContext *ctx, struct JSFunctionDef *function);
static int nc_forget_declaration(JSContext *ctx, JSAtom name, int flags);
static int nc_declare_variable(JSContext *ctx, JSAtom name, int flags);
static int nc_declare_function(JSContext *ctx, JSAtom name, JSValueConst function);
static void nc_note_declared(const struct JSFunctionDef *script);
static bool nc_may_be_declared(const struct JSFunctionDef *script, JSAtom name);

static void nc_forget_steps(JSRuntime *rt);
static inline int nc_append(JSContext *ctx, JSValueConst target, JSAtom key, JSValue value, int flags);
static inline int nc_known_length(JSValueConst value);
static void nc_sort(struct ValueSlot *items, size_t count, void *context);
static JSValue nc_stringify_plain(JSContext *ctx, JSValueConst value, JSValueConst gap);

static bool nc_is_script_body(struct JSParseState *parser);
static int nc_parse_script_return(struct JSParseState *parser);
static bool nc_is_script_module_item(struct JSParseState *parser);
static int nc_parse_script_module_item(struct JSParseState *parser);
static int nc_fail_redeclaration(struct JSParseState *parser, JSAtom name);
static const char *nc_syntax_fault(struct JSParseState *parser, const char *format);
static int nc_refuse_type_arguments(struct JSParseState *parser);
static bool nc_is_import_assertion(struct JSParseState *parser);
static JSValue nc_import(JSContext *ctx, JSAtom file, JSValueConst specifier);
static JSValue nc_import_meta(JSContext *ctx, JSAtom file);

/* Kept out of line, so that they add nothing to the interpreter's frame. */
#define NC_RARE __attribute__((cold, noinline)) static
NC_RARE void nc_reword(JSContext *ctx, char *message, size_t capacity);
NC_RARE int nc_throw_constant(JSContext *ctx);
NC_RARE void nc_throw_not_a_function(JSContext *ctx, JSValueConst value);
NC_RARE JSValue nc_to_destructure(JSContext *ctx, JSValueConst value);
NC_RARE void nc_explain_json(JSContext *ctx, const char *text, size_t size);
NC_RARE void nc_throw_cycle(JSContext *ctx, JSValueConst path, JSValueConst repeated);
NC_RARE void nc_throw_bad_entry(JSContext *ctx, JSValueConst entry);
NC_RARE void nc_throw_bad_in(JSContext *ctx, JSValueConst key, JSValueConst target);
NC_RARE JSValue nc_throw_bad_flags(JSContext *ctx, JSValueConst flags);
NC_RARE void nc_throw_bad_pattern(JSContext *ctx, JSValueConst pattern, JSValueConst flags, const char *reason);

typedef enum {
    NC_READ_ONLY,
    NC_ONLY_GETTER,
    NC_PRIMITIVE,
    NC_CANNOT_ADD,
    NC_CANNOT_DEFINE,
    NC_CANNOT_REDEFINE,
    NC_CANNOT_DELETE,
    NC_PRIVATE_READ,
    NC_PRIVATE_WRITE
} nc_refusal;
/* Throws and returns -1 if `flags` call for that, and otherwise returns false. */
NC_RARE int nc_refuse(JSContext *ctx, int flags, nc_refusal why, JSValueConst object, JSAtom key);
static int nc_call_setter(JSContext *ctx, struct JSObject *setter, JSValueConst object, JSAtom key, JSValue value,
                          int flags);

static void nc_note_match(JSContext *ctx, struct JSString *input, uint8_t *const *captures, int count);
static bool nc_has_zero_in_date(const uint8_t *text);
static bool nc_is_hidden_frame(JSContext *ctx, struct JSStackFrame *frame);
static bool nc_is_empty_stack(JSValueConst stack);
NC_RARE void nc_note_throw(JSContext *ctx, JSValueConst thrown);
static void nc_set_frames(JSContext *ctx, JSValueConst object, JSValue frames);
static JSValue nc_get_stack(JSContext *ctx, JSValueConst error);
static JSValue nc_set_stack(JSContext *ctx, JSValueConst error, JSValueConst stack);

// clang-format off: each part builds on those before it
#include "quickjs.c"
#include "js/engine/scope.h"
#include "js/engine/syntax.h"
#include "js/engine/linker.h"
#include "js/engine/operands.h"
#include "js/engine/wordings.h"
#include "js/engine/errors.h"
#include "js/engine/stacks.h"
#include "js/engine/last_match.h"
#include "js/engine/values.h"
#include "js/engine/properties.h"
#include "js/engine/sort.h"
#include "js/engine/stringify.h"
// clang-format on

void nc_js_prepare(JSContext *ctx) {
    nc_empty_scope = JS_VALUE_GET_OBJ(JS_NewObjectProto(ctx, JS_NULL));
    nc_add_match_properties(ctx);
}

void nc_js_end_preparing(void) { nc_arena_size = JS_ARENA_SIZE; }

/* QuickJS would take 2024-00-10 for the year 2000. */
static bool nc_has_zero_in_date(const uint8_t *text) {
    const char *date = (const char *)text;
    if (strspn(date, "0123456789") != strlen("YYYY")) return false;
    return js__strstart(date + strlen("YYYY"), "-00", NULL) ||
           (strlen(date) >= strlen("YYYY-MM") && js__strstart(date + strlen("YYYY-MM"), "-00", NULL));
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

JSValue nc_js_get_to_json(JSContext *ctx, JSValueConst object) { return JS_GetProperty(ctx, object, JS_ATOM_toJSON); }

int nc_js_is_array(JSContext *ctx, JSValueConst value) { return js_is_array(ctx, value); }

JSValue nc_js_new_promise(JSContext *ctx) {
    JSValue promise = JS_NewObjectClass(ctx, JS_CLASS_PROMISE);
    JSPromiseData *data = JS_IsException(promise) ? NULL : js_malloc(ctx, sizeof *data);
    if (!data) {
        JS_FreeValue(ctx, promise);
        return JS_EXCEPTION;
    }
    *data = (JSPromiseData){.promise_state = JS_PROMISE_PENDING, .promise_result = JS_UNDEFINED};
    init_list_head(&data->promise_reactions[0]);
    init_list_head(&data->promise_reactions[1]);
    JS_SetOpaqueInternal(promise, data);
    return promise;
}

void nc_js_settle(JSContext *ctx, JSValueConst promise, JSValueConst value, bool is_error) {
    fulfill_or_reject_promise(ctx, promise, value, is_error);
}

bool nc_js_promise_is_handled(JSValueConst promise) {
    const JSPromiseData *data = JS_GetOpaque(promise, JS_CLASS_PROMISE);
    return data->is_handled;
}
