/* Reads bytecode backwards to name a value as the source did, for messages such as "user.save is not a function". */

enum { NC_LOOK_BACK = 256, NC_LONGEST_CHAIN = 8 };

typedef struct {
    JSContext *ctx;
    const JSFunctionBytecode *function;
    const uint8_t *ops[NC_LOOK_BACK]; /* a ring of the latest instructions */
    int count;                        /* of instructions up to and with the one that is running */
    char text[128];
} nc_trace;

static const uint8_t *nc_op_at(const nc_trace *trace, int at) {
    static const uint8_t none[] = {OP_invalid};
    return at < 0 || at < trace->count - NC_LOOK_BACK ? none : trace->ops[at % NC_LOOK_BACK];
}

/* Returns the running instruction, which is OP_invalid in a built-in. */
static const uint8_t *nc_trace_start(nc_trace *trace, JSContext *ctx) {
    const JSStackFrame *frame = ctx->rt->current_stack_frame;
    trace->ctx = ctx;
    trace->function = frame ? JS_GetFunctionBytecode(frame->cur_func) : NULL;
    trace->count = trace->text[0] = 0;
    if (trace->function)
        for (const uint8_t *op = trace->function->byte_code_buf; op < frame->cur_pc; op += short_opcode_info(*op).size)
            trace->ops[trace->count++ % NC_LOOK_BACK] = op;
    return nc_op_at(trace, trace->count - 1);
}

static int nc_argument_count(const uint8_t *op) {
    int format = short_opcode_info(*op).fmt;
    if (format == OP_FMT_npopx) return *op - OP_call0;
    return format == OP_FMT_npop || format == OP_FMT_npop_u16 ? get_u16(op + 1) : 0;
}

static bool nc_is_call(const uint8_t *op) {
    return (*op >= OP_call && *op <= OP_tail_call_method) || (*op >= OP_call0 && *op <= OP_call3);
}

static void nc_say(nc_trace *trace, const char *text) { js__pstrcat(trace->text, sizeof trace->text, text); }

static void nc_say_atom(nc_trace *trace, JSAtom atom) {
    char buffer[ATOM_GET_STR_BUF_SIZE];
    nc_say(trace, JS_AtomGetStr(trace->ctx, buffer, sizeof buffer, atom));
}

/* Returns the variable that the instruction pushes, `depth` places from the top, or JS_ATOM_NULL. */
static JSAtom nc_variable_of(const JSFunctionBytecode *function, const uint8_t *op, int depth) {
    const JSVarDef *locals = function->vardefs + function->arg_count;
    if (*op == OP_get_var) return get_u32(op + 1);
    if (*op == OP_get_loc0_loc1) return locals[1 - depth].var_name;
    switch (short_opcode_info(*op).fmt) {
    case OP_FMT_loc: return locals[get_u16(op + 1)].var_name;
    case OP_FMT_loc8: return locals[op[1]].var_name;
    case OP_FMT_none_loc: return locals[(*op - OP_get_loc0) % 4].var_name;
    case OP_FMT_arg: return function->vardefs[get_u16(op + 1)].var_name;
    case OP_FMT_none_arg: return function->vardefs[(*op - OP_get_arg0) % 4].var_name;
    case OP_FMT_var_ref: return function->closure_var[get_u16(op + 1)].var_name;
    case OP_FMT_none_var_ref: return function->closure_var[(*op - OP_get_var_ref0) % 4].var_name;
    default: return JS_ATOM_NULL;
    }
}

/* Says what is `depth` places from the top of the stack just before instruction `at`. */
static void nc_say_operand(nc_trace *trace, int at, int depth, int chain) {
    const uint8_t *op;
    while (*(op = nc_op_at(trace, --at)) != OP_invalid && depth >= short_opcode_info(*op).n_push) {
        /* The jump over the second half of `a ? b : c` leaves b where c would be. */
        bool jumps = *op == OP_goto || *op == OP_goto8 || *op == OP_goto16;
        depth += short_opcode_info(*op).n_pop + nc_argument_count(op) + jumps - short_opcode_info(*op).n_push;
    }
    JSAtom variable = nc_variable_of(trace->function, op, depth);
    bool goes_on = chain < NC_LONGEST_CHAIN;
    if (variable != JS_ATOM_NULL) {
        nc_say_atom(trace, variable);
    } else if (goes_on && (*op == OP_get_field || *op == OP_get_field2 || *op == OP_get_length)) {
        nc_say_operand(trace, at, 0, chain + 1);
        if (depth) return;
        nc_say(trace, ".");
        nc_say_atom(trace, *op == OP_get_length ? JS_ATOM_length : get_u32(op + 1));
    } else if (goes_on && (*op == OP_get_array_el || *op == OP_get_array_el2)) {
        nc_say_operand(trace, at, 1, chain + 1);
        nc_say(trace, "[");
        nc_say_operand(trace, at, 0, chain + 1);
        nc_say(trace, "]");
    } else if (goes_on && nc_is_call(op)) {
        nc_say_operand(trace, at, nc_argument_count(op), chain + 1);
        nc_say(trace, "(...)");
    } else if (goes_on && *op == OP_dup) {
        nc_say_operand(trace, at, 0, chain + 1);
    } else if (goes_on && *op == OP_perm3) {
        nc_say_operand(trace, at, depth ? 3 - depth : 0, chain + 1);
    } else if (*op == OP_push_atom_value) {
        nc_say(trace, "\"");
        nc_say_atom(trace, get_u32(op + 1));
        nc_say(trace, "\"");
    } else if (*op >= OP_push_0 && *op <= OP_push_7) {
        nc_say(trace, (char[]){(char)('0' + *op - OP_push_0), 0});
    } else {
        nc_say(trace, *op == OP_undefined ? "undefined" : *op == OP_null ? "null" : "(intermediate value)");
    }
}

static const char *nc_name_operand(nc_trace *trace, int depth) {
    nc_say_operand(trace, trace->count - 1, depth, 0);
    return trace->text;
}
