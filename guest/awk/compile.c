/* Compiling statements and whole programs. */
#include "awk/emit.h"

#include "awk/variables.h"

typedef struct {
    label *on_break, *on_continue;
} exits;

static void compile_statement(const node *n, exits to);

void emit_words(const int32_t *words, size_t count) {
    for (size_t i = 0; i < count; i++) NC_APPEND(program.code, words[i]);
}

void mark(const node *n) {
    const node *variable = n;
    while (variable->kind == N_ELEMENT) variable = variable->a;
    NC_APPEND(program.landmarks,
              (landmark){program.code.count, n->where, variable->kind == N_VARIABLE ? variable->name : NULL});
}

/* A target is a distance from its own word. */
void emit_target(label *target) {
    int32_t at = (int32_t)program.code.count;
    EMIT(target->is_placed ? target->at - at : target->waiting);
    target->waiting = at;
}

void emit_jump(label *target) { EMIT(OP_JUMP), emit_target(target); }

void place_label(label *target) {
    target->at = (int32_t)program.code.count, target->is_placed = true;
    for (int32_t at = target->waiting, next; at; at = next) {
        next = program.code.items[at];
        program.code.items[at] = target->at - at;
    }
}

static void compile_statements(const node *list, exits to) {
    for (; list; list = list->next) compile_statement(list, to);
}

static void compile_print(const node *n) {
    for (const node *arg = n->a; arg; arg = arg->next) compile_value(arg);
    if (n->b) compile_value(n->b);
    mark(n), EMIT(n->kind == N_PRINT ? OP_PRINT : OP_PRINTF, list_length(n->a), n->operation);
}

static void compile_if(const node *n, exits to) {
    label otherwise = {0}, end = {0};
    compile_branch(n->a, false, &otherwise);
    compile_statement(n->b, to);
    if (n->c) emit_jump(&end);
    place_label(&otherwise);
    if (n->c) compile_statement(n->c, to);
    place_label(&end);
}

static void compile_range(const node *n, exits to) {
    label inside = {0}, action = {0}, end = {0};
    int is_inside = add_global(NULL, from_number(0));
    EMIT(OP_LOAD, is_inside, OP_IF_TRUE, true), emit_target(&inside);
    compile_branch(n->a, false, &end);
    EMIT(OP_STEP, is_inside, 1);
    place_label(&inside);
    compile_branch(n->c, false, &action);
    EMIT(OP_STEP, is_inside, -1);
    place_label(&action);
    compile_statement(n->b, to);
    place_label(&end);
}

/* The test comes last, so that a turn takes one jump. */
static void compile_loop(const node *n) {
    label body = {0}, step = {0}, test = {0}, end = {0};
    exits to = {&end, &step};
    if (n->d) compile_statement(n->d, to);
    if (n->kind == N_FOR) emit_jump(&test);
    place_label(&body), compile_statement(n->b, to);
    place_label(&step);
    if (n->c) compile_statement(n->c, to);
    place_label(&test);
    n->a ? compile_branch(n->a, true, &body) : emit_jump(&body);
    place_label(&end);
}

static void compile_for_in(const node *n) {
    label body = {0}, test = {0}, end = {0};
    compile_as(n->c, USE_ARRAY), EMIT(OP_ITERATE), emit_jump(&test);
    place_label(&body), compile_store(n->a), compile_statement(n->b, (exits){&end, &test});
    place_label(&test), EMIT(OP_IF_KEY), emit_target(&body);
    place_label(&end), EMIT(OP_POP);
}

static void compile_switch(const node *n, exits to) {
    label *labels = nc_allocate(list_length(n->b) + 1, sizeof *labels), *end = labels + list_length(n->b);
    label *fallback = end, *next = labels;
    compile_value(n->a);
    for (const node *item = n->b; item; item = item->next, next++) {
        if (item->a) EMIT(OP_IF_CASE, item->a->slot), emit_target(next);
        if (!item->a) fallback = next;
    }
    EMIT(OP_POP), emit_jump(fallback);
    next = labels;
    for (const node *item = n->b; item; item = item->next)
        place_label(next++), compile_statement(item->b, (exits){end, to.on_continue});
    place_label(end);
    free(labels);
}

static void compile_delete(const node *n) {
    const node *whole = n->a->kind == N_ELEMENT ? n->a->a : n->a;
    if (whole->kind == N_VARIABLE && (whole->slot == VAR_SYMTAB || whole->slot == VAR_FUNCTAB))
        program_error(n->where, "`delete' is not allowed with %s", whole->name);
    if (n->a->kind == N_ELEMENT) {
        EMIT(OP_DELETE, compile_subscripts(n->a));
    } else {
        compile_as(n->a, USE_ARRAY), EMIT(OP_CLEAR);
    }
}

static void compile_return(const node *result) {
    static int nothing;
    if (!nothing) nothing = add_global(NULL, UNASSIGNED);
    result ? compile_value(result) : EMIT(OP_LOAD, nothing);
    EMIT(OP_RETURN);
}

static void compile_statement(const node *n, exits to) {
    check_depth(n->where);
    mark(n);
    switch (n->kind) {
    case N_BLOCK: compile_statements(n->a, to); break;
    case N_PRINT:
    case N_PRINTF: compile_print(n); break;
    case N_IF: compile_if(n, to); break;
    case N_RANGE: compile_range(n, to); break;
    case N_FOR:
    case N_DO: compile_loop(n); break;
    case N_FOR_IN: compile_for_in(n); break;
    case N_SWITCH: compile_switch(n, to); break;
    case N_DELETE: compile_delete(n); break;
    case N_BREAK: emit_jump(to.on_break); break;
    case N_CONTINUE: emit_jump(to.on_continue); break;
    case N_NEXT:
    case N_NEXTFILE: EMIT(OP_NEXT, n->kind == N_NEXTFILE); break;
    case N_RETURN: compile_return(n->a); break;
    case N_EXIT:
        if (n->a) compile_value(n->a);
        EMIT(OP_EXIT, n->a != NULL);
        break;
    default: compile_effect(n);
    }
}

static void compile_rules(rule_kind kind) {
    label first = {0}, nowhere = {0};
    place_label(&first);
    compile_statements(program.rules[kind], (exits){&nowhere, &nowhere});
    program.entries[kind] = kind == MAIN_RULE ? (int32_t)program.code.count : first.at;
    NC_APPEND(program.landmarks, (landmark){program.code.count});
    if (kind == MAIN_RULE) EMIT(OP_IF_RECORD), emit_target(&first);
    EMIT(OP_STOP);
}

static void compile_function(function *f) {
    if (!f->body) return;
    if (find_global(f->name) >= 0)
        program_error(f->where,
                      "function `%s' called with space between name and `(',\nor used as a variable or an array",
                      f->name);
    label nowhere = {0};
    f->entry = (int32_t)program.code.count;
    compile_statement(f->body, (exits){&nowhere, &nowhere});
    compile_return(NULL);
}

void compile_program(void) {
    EMIT(OP_STOP); /* where a function that was called from C returns to */
    for (rule_kind kind = 0; kind < RULE_KINDS; kind++) compile_rules(kind);
    for (size_t i = 0; i < program.functions.count; i++) compile_function(program.functions.items[i]);
}
