/* A script may use `return`, `import` and `export` at its top level. */

static JSValue nc_script_imports; /* of the script that is being compiled; see nc_js_script */
static bool nc_script_may_be_typed;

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

/* `new Set<string>(names)` is also JavaScript, as two comparisons, but nobody means that. The token is an operator. */
static int nc_refuse_type_arguments(JSParseState *parser) {
    enum { LONGEST = 200 };
    const uint8_t *end = parser->buf_ptr;
    if (*end != '(' || end[-1] != '>' || !nc_is_compiling_script() || !nc_script_may_be_typed) return 0;
    int depth = 0;
    for (const uint8_t *at = end - 1; at > parser->buf_start && end - at < LONGEST; at--) {
        if (!lre_js_is_ident_next(*at) && !strchr("<> ,.|[]'\"", *at)) break;
        depth += (*at == '>') - (*at == '<');
        if (!depth) return lre_js_is_ident_next(at[-1]) ? js_parse_error(parser, "Unexpected type arguments") : 0;
    }
    return 0;
}

/* The older spelling of `with { type: 'json' }`, which Node 20 still takes. */
static bool nc_is_import_assertion(JSParseState *parser) {
    const JSToken *token = &parser->token;
    return token->val == TOK_IDENT && !parser->got_lf && parser->buf_ptr - token->ptr == (int)strlen("assert") &&
           memcmp(token->ptr, "assert", strlen("assert")) == 0;
}

static bool nc_is_script_module_item(JSParseState *parser) {
    if (!nc_is_script_body(parser)) return false;
    if (parser->token.val != TOK_IMPORT) return parser->token.val == TOK_EXPORT;
    int next = peek_token(parser, false);
    return next != '(' && next != '.';
}

static int nc_push(JSContext *ctx, JSValueConst array, JSValue item) {
    int64_t length;
    if (JS_IsException(item) || js_get_length64(ctx, &length, array)) return -1;
    return JS_DefinePropertyValueInt64(ctx, array, length, item, JS_PROP_C_W_E) < 0 ? -1 : 0;
}

static int nc_record_import(JSContext *ctx, const JSFunctionDef *scratch, int line) {
    const JSModuleDef *module = scratch->module;
    if (JS_IsUndefined(nc_script_imports)) nc_script_imports = JS_NewArray(ctx);
    JSValue row = JS_NewArray(ctx);
    if (nc_push(ctx, nc_script_imports, row) || nc_push(ctx, row, js_int32(line)) ||
        nc_push(ctx, row, JS_AtomToString(ctx, module->req_module_entries[0].module_name)))
        return -1;
    for (int i = 0; i < module->import_entries_count; i++) {
        const JSImportEntry *entry = &module->import_entries[i];
        if (nc_push(ctx, row, JS_AtomToString(ctx, entry->import_name)) ||
            nc_push(ctx, row, JS_AtomToString(ctx, scratch->closure_var[entry->var_idx].var_name)))
            return -1;
    }
    return 0;
}

/* Parsed as if in a module of its own. It leaves no code: the loader binds the names before the script starts. */
static int nc_parse_script_import(JSParseState *parser) {
    JSContext *ctx = parser->ctx;
    int line = parser->token.line_num;
    JSFunctionDef *script = parser->cur_func;
    JSFunctionDef *scratch = js_new_function_def(ctx, NULL, true, false, parser->filename, line, 1);
    if (!scratch) return -1;
    JSModuleDef *module = scratch->module = js_new_module_def(ctx, JS_ATOM_empty_string);
    /* These two decide how the token after the statement is read. */
    scratch->func_kind = script->func_kind;
    scratch->is_strict_mode = script->is_strict_mode;
    parser->cur_func = scratch;
    bool failed = !module || js_parse_import(parser) || nc_record_import(ctx, scratch, line);
    parser->cur_func = script;
    js_free_function_def(ctx, scratch);
    if (module) js_free_module_def(ctx, module);
    return failed ? -1 : 0;
}

static int nc_skip_past(JSParseState *parser, int wanted) {
    while (parser->token.val != wanted && parser->token.val != TOK_EOF)
        if (next_token(parser)) return -1;
    return parser->token.val == wanted ? next_token(parser) : js_parse_error(parser, "invalid export syntax");
}

/* Nothing can import a script, so an export is only its declaration. */
static int nc_parse_script_export(JSParseState *parser) {
    if (next_token(parser)) return -1;
    int first = parser->token.val;
    if (first == '{' || first == '*') {
        if (first == '{' && nc_skip_past(parser, '}')) return -1;
        bool has_source = first == '*' || token_is_pseudo_keyword(parser, JS_ATOM_from);
        return (has_source && nc_skip_past(parser, TOK_STRING)) ? -1 : js_parse_expect_semi(parser);
    }
    if (first != TOK_DEFAULT) return js_parse_source_element(parser);
    if (next_token(parser)) return -1;
    JSParsePos start;
    js_parse_get_pos(parser, &start);
    if (token_is_pseudo_keyword(parser, JS_ATOM_async) && next_token(parser)) return -1;
    bool declares = parser->token.val == TOK_FUNCTION || parser->token.val == TOK_CLASS;
    if (declares && (next_token(parser) || (parser->token.val == '*' && next_token(parser)))) return -1;
    bool is_named = declares && parser->token.val == TOK_IDENT;
    if (js_parse_seek_token(parser, &start)) return -1;
    if (is_named) return js_parse_source_element(parser);
    if (js_parse_assign_expr(parser)) return -1;
    emit_op(parser, OP_drop);
    return js_parse_expect_semi(parser);
}

static int nc_parse_script_module_item(JSParseState *parser) {
    return parser->token.val == TOK_IMPORT ? nc_parse_script_import(parser) : nc_parse_script_export(parser);
}

static JSValue nc_compile_as(JSContext *ctx, int what, const char *text, size_t size, const char *name, int flags) {
    nc_compiling = what;
    JSValue code = JS_Eval(ctx, text, size, name, flags | JS_EVAL_FLAG_COMPILE_ONLY);
    nc_compiling = NC_COMPILING_EVAL;
    return code;
}

JSValue nc_js_compile_script(nc_js_script *out, JSContext *ctx, const char *text, size_t size, const char *name,
                             bool may_be_typed) {
    nc_script_imports = JS_UNDEFINED;
    nc_script_may_be_typed = may_be_typed;
    JSValue code = nc_compile_as(ctx, NC_COMPILING_SCRIPT, text, size, name, JS_EVAL_FLAG_ASYNC);
    *out = (nc_js_script){nc_script_imports, nc_script_awaits};
    return JS_IsException(code) ? code : js_closure(ctx, code, NULL, NULL);
}

JSValue nc_js_evaluate_apart(JSContext *ctx, const char *text, size_t size, const char *name) {
    JSValue code = nc_compile_as(ctx, NC_COMPILING_OTHER, text, size, name, JS_EVAL_TYPE_GLOBAL);
    return JS_IsException(code) ? code : JS_EvalFunction(ctx, code);
}
