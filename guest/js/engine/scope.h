/* What scripts declare at their top level lives in QuickJS's table of global lexicals, `var` and functions too. Only
 * code from a script sees that table, so `class URL {}` in a script changes nothing for the library or a package. */

static enum { NC_COMPILING_EVAL, NC_COMPILING_SCRIPT, NC_COMPILING_OTHER } nc_compiling;
static bool nc_script_awaits;

static bool nc_is_compiling_script(void) { return nc_compiling == NC_COMPILING_SCRIPT; }

/* Returns true if the function sees the scripts' scope. Text given to eval or Function takes after its caller. */
static bool nc_note_function(JSContext *ctx, JSFunctionDef *function) {
    if (nc_is_compiling_script() && function->is_eval) nc_script_awaits = function->has_await;
    if (nc_compiling != NC_COMPILING_EVAL) return nc_is_compiling_script();
    for (const JSStackFrame *frame = ctx->rt->current_stack_frame; frame; frame = frame->prev_frame) {
        const JSFunctionBytecode *caller = JS_GetFunctionBytecode(frame->cur_func);
        if (caller) return caller->nc_is_script;
    }
    return false;
}

/* The parser searches a script's declarations for each new one. Past a few, a bit for each atom spares it that. */
enum { NC_FEW_DECLARATIONS = 32 };
static DynBuf nc_declared;

static void nc_note_declared(const JSFunctionDef *script) {
    int count = script->global_var_count;
    if (count < NC_FEW_DECLARATIONS) return;
    if (!nc_declared.buf) dbuf_init(&nc_declared);
    if (count == NC_FEW_DECLARATIONS) nc_declared.size = 0;
    for (int i = count == NC_FEW_DECLARATIONS ? 0 : count - 1; i < count; i++) {
        JSAtom name = script->global_vars[i].var_name;
        while (nc_declared.size <= name / 8) dbuf_put_u64(&nc_declared, 0);
        nc_declared.buf[name / 8] |= 1 << name % 8;
    }
}

static bool nc_may_be_declared(const JSFunctionDef *script, JSAtom name) {
    if (script->global_var_count < NC_FEW_DECLARATIONS) return true;
    return name / 8 < nc_declared.size && nc_declared.buf[name / 8] >> name % 8 & 1;
}

/* Within one script the parser refuses a second declaration. Across scripts, the later one replaces the earlier,
 * except that `var` keeps the value, as it does anywhere. */
static int nc_forget_declaration(JSContext *ctx, JSAtom name, int flags) {
    JSObject *scope = JS_VALUE_GET_OBJ(ctx->global_var_obj);
    if (name == JS_ATOM_undefined && (flags & (DEFINE_GLOBAL_LEX_VAR | DEFINE_GLOBAL_FUNC_VAR))) {
        JS_ThrowSyntaxErrorVarRedeclaration(ctx, name);
        return -1;
    }
    const JSShapeProperty *earlier = find_own_property1(scope, name);
    if (earlier && ((flags & DEFINE_GLOBAL_LEX_VAR) || (earlier->flags & JS_PROP_TMASK)))
        return delete_property(ctx, scope, name) < 0 ? -1 : 0;
    return 0;
}

static int nc_declare_variable(JSContext *ctx, JSAtom name, int flags) {
    if (flags & DEFINE_GLOBAL_LEX_VAR) return JS_DefineGlobalVar(ctx, name, flags);
    int attributes = JS_PROP_C_W_E | JS_PROP_HAS_CONFIGURABLE | JS_PROP_HAS_WRITABLE;
    return JS_DefineProperty(ctx, ctx->global_var_obj, name, JS_UNDEFINED, JS_UNDEFINED, JS_UNDEFINED, attributes) < 0;
}

static int nc_declare_function(JSContext *ctx, JSAtom name, JSValueConst function) {
    return JS_DefinePropertyValue(ctx, ctx->global_var_obj, name, js_dup(function), JS_PROP_C_W_E) < 0;
}

int nc_js_bind(JSContext *ctx, JSAtom name, JSValueConst value, bool is_getter) {
    /* A script may both import a name and declare it, which it then does afterwards. */
    if (delete_property(ctx, JS_VALUE_GET_OBJ(ctx->global_var_obj), name) < 0) return -1;
    if (!is_getter) return JS_DefinePropertyValue(ctx, ctx->global_var_obj, name, js_dup(value), JS_PROP_CONFIGURABLE);
    return JS_DefinePropertyGetSet(ctx, ctx->global_var_obj, name, js_dup(value), JS_UNDEFINED, JS_PROP_CONFIGURABLE);
}

void nc_js_forget_uninitialized(JSContext *ctx) {
    JSObject *scope = JS_VALUE_GET_OBJ(ctx->global_var_obj);
    /* Deleting may compact the table, which moves entries only towards those that are still to be looked at. */
    for (int i = scope->shape->prop_count; i-- > 0;) {
        if (i >= scope->shape->prop_count) continue;
        const JSShapeProperty *entry = get_shape_prop(scope->shape) + i;
        if (entry->atom != JS_ATOM_NULL && !(entry->flags & JS_PROP_TMASK) &&
            JS_IsUninitialized(scope->prop[i].u.value))
            delete_property(ctx, scope, entry->atom);
    }
}
