#include "awk/builtins.h"
#include "awk/emit.h"
#include "awk/variables.h"

static const node *ungrouped(const node *n) {
    while (n->kind == N_GROUP) n = n->a;
    return n;
}

static bool is_variable(const node *n, int slot) { return n->kind == N_VARIABLE && n->slot == slot; }
static bool is_symbol(const node *n) { return n->kind == N_ELEMENT && is_variable(n->a, VAR_SYMTAB); }
static bool is_plain_variable(const node *n) {
    return n->kind == N_VARIABLE && (n->slot < 0 || n->slot >= WATCHED_COUNT);
}

static int32_t constant_index(const node *field) {
    value index = field->a->kind == N_CONSTANT ? globals[field->a->slot] : ABSENT;
    return number_in(index) >= 0 && number_in(index) < INT32_MAX ? (int32_t)number_in(index) : -1;
}

static int constant_slot(bool truth) {
    static int slots[2];
    return slots[truth] ? slots[truth] : (slots[truth] = add_global(NULL, from_number(truth)));
}

static void compile_number(const node *n) {
    n = ungrouped(n);
    if (n->kind == N_FIELD && constant_index(n) >= 0) {
        EMIT(OP_FIELD_NUMBER, constant_index(n));
    } else {
        compile_value(n);
    }
}

/* Returns the `right` operand. */
static int32_t compile_right(const node *n, void (*compile)(const node *)) {
    if (n->kind == N_CONSTANT || (n->kind == N_VARIABLE && n->slot != VAR_NF)) return mark(n), n->slot;
    compile(n);
    return ON_STACK;
}

static void compile_regex(const node *n) {
    if (ungrouped(n)->kind == N_REGEX) {
        EMIT(OP_LOAD, ungrouped(n)->slot);
    } else {
        compile_value(n);
    }
}

static int compile_list(const node *list) {
    for (const node *n = list; n; n = n->next) compile_value(n);
    return list_length(list);
}

int32_t compile_subscripts(const node *n) {
    if (n->a->kind == N_ELEMENT) compile_as(n->a, USE_ARRAY);
    for (const node *part = n->b; part; part = part->next) {
        compile_value(part);
        if (part->next) EMIT(OP_LOAD, VAR_SUBSEP);
    }
    if (list_length(n->b) > 1) EMIT(OP_CONCATENATE, 2 * list_length(n->b) - 1);
    if (n->kind == N_IN && is_variable(n->a, VAR_SYMTAB)) EMIT(OP_LIST_SYMBOLS);
    mark(n->a);
    return n->a->kind == N_ELEMENT ? ON_STACK : n->a->slot;
}

/* Pushes what it takes to find `n`. Returns the `array` operand, for an element. */
static int32_t compile_path(const node *n) {
    if (n->kind == N_ELEMENT) return compile_subscripts(n);
    if (n->kind == N_FIELD) compile_number(n->a);
    if (!is_assignable(n)) compile_value(n);
    return 0;
}

static void emit_access(const node *n, int32_t array_operand, usage use) {
    mark(n);
    if (is_variable(n, VAR_NF)) EMIT(OP_COUNT_FIELDS);
    if (is_variable(n, VAR_SYMTAB)) EMIT(OP_LIST_SYMBOLS);
    if (is_symbol(n)) {
        EMIT(OP_SYMBOL, use);
    } else if (n->kind == N_ELEMENT) {
        EMIT(OP_ELEMENT, array_operand, use);
    } else if (n->kind == N_FIELD) {
        EMIT(use == USE_PLACE ? OP_PLACE_FIELD : OP_FIELD);
    } else if (n->kind == N_VARIABLE && use > USE_PLACE) {
        EMIT(OP_VARIABLE, n->slot, use);
    } else if (n->kind == N_VARIABLE) {
        EMIT(use == USE_PLACE ? OP_PLACE : OP_LOAD, n->slot);
    } else if (use == USE_PLACE) {
        EMIT(OP_PLACE_VALUE);
    }
}

void compile_as(const node *n, usage use) {
    check_depth(n->where);
    if (use != USE_PLACE) n = ungrouped(n);
    if (n->kind == N_FIELD && use != USE_PLACE && constant_index(n) >= 0) {
        EMIT(OP_FIELD_AT, constant_index(n));
    } else {
        emit_access(n, compile_path(n), use);
    }
}

static void emit_update(const node *target) {
    if (target->kind == N_FIELD) EMIT(OP_UPDATE_FIELD);
    if (is_symbol(target) || (target->kind == N_VARIABLE && !is_plain_variable(target))) EMIT(OP_UPDATE_SPECIAL);
}

void compile_store(const node *target) {
    if (is_plain_variable(target)) {
        mark(target), EMIT(OP_SET, target->slot);
    } else if (target->kind == N_FIELD) {
        compile_number(target->a), EMIT(OP_SET_FIELD);
    } else {
        compile_as(target, USE_PLACE), EMIT(OP_STORE), emit_update(target);
    }
}

/* Whether the list can be evaluated before or after reading a variable or an element, with the same results. */
static bool is_independent(const node *list) {
    for (const node *n = list; n; n = n->next) {
        check_depth(n->where);
        if (n->kind == N_ASSIGN || n->kind == N_INCREMENT || n->kind == N_IN || n->kind > N_BUILTIN) return false;
        if (n->kind == N_BUILTIN && (n->builtin->has_effects || *n->builtin->arguments == '?')) return false;
        if (!is_independent(n->a) || !is_independent(n->b) || !is_independent(n->c)) return false;
    }
    return true;
}

static bool is_same(const node *a, const node *b);
static bool are_same(const node *a, const node *b) {
    for (; a && b; a = a->next, b = b->next)
        if (!is_same(a, b)) return false;
    return a == b;
}

static bool is_same(const node *a, const node *b) {
    if (a->kind != b->kind) return false;
    if (a->kind == N_CONSTANT) return globals[a->slot] == globals[b->slot];
    return is_assignable(a) && a->slot == b->slot && are_same(a->a, b->a) && are_same(a->b, b->b);
}

/* s = s t would take time in proportion to s. */
static bool is_appending(const node *n) {
    return !n->operation && n->b->kind == N_CONCATENATE && n->a->kind != N_FIELD && is_independent(n->b->a) &&
           is_same(n->a, n->b->a);
}

static void compile_assignment(const node *n, bool keeps) {
    if (n->operation) {
        compile_number(n->b), compile_as(n->a, USE_PLACE);
        EMIT(OP_MODIFY, n->operation, keeps), emit_update(n->a);
    } else if (!keeps && is_appending(n)) {
        int count = compile_list(n->b->a->next);
        compile_as(n->a, USE_PLACE), EMIT(OP_APPEND, count), emit_update(n->a);
    } else {
        compile_value(n->b);
        if (keeps) EMIT(OP_COPY);
        compile_store(n->a);
    }
}

static void compile_increment(const node *n, bool keeps) {
    int amount = n->operation == '+' ? 1 : -1;
    if (!keeps && is_plain_variable(n->a)) {
        mark(n->a), EMIT(OP_STEP, n->a->slot, amount);
    } else {
        compile_as(n->a, USE_PLACE), EMIT(OP_INCREMENT, amount, keeps), emit_update(n->a);
    }
}

/* A long sum leans to the left, and is compiled from the bottom up without recursion. */
static void compile_arithmetic(const node *n) {
    NC_LIST(const node *) spine = {0};
    for (; n->kind == N_ARITHMETIC; n = n->a) NC_APPEND(spine, n);
    compile_number(n);
    while (spine.count) {
        n = spine.items[--spine.count];
        int32_t right = compile_right(n->b, compile_number);
        if (right == ON_STACK) mark(n);
        if (n->operation == '+' || n->operation == '-' || n->operation == '*') {
            EMIT(n->operation == '+' ? OP_ADD : n->operation == '-' ? OP_SUBTRACT : OP_MULTIPLY, right);
        } else {
            EMIT(OP_ARITHMETIC, right, n->operation);
        }
    }
    free((void *)spine.items);
}

static void compile_builtin(const node *n) {
    const char *kind = n->builtin->arguments;
    for (const node *arg = n->a; arg; arg = arg->next, kind += kind[1] != '*') {
        if (*kind == 'r') compile_regex(arg);
        if (*kind == 's') compile_value(arg);
        if (*kind == 'a') compile_as(arg, USE_ARGUMENT);
        if (*kind == '?')
            compile_as(arg, arg->kind == N_VARIABLE && n->builtin->run == do_length ? USE_SETTLED : USE_ANY);
    }
    mark(n), EMIT(OP_BUILTIN, (intptr_t)n->builtin, list_length(n->a));
}

static void compile_call(const node *n) {
    for (const node *arg = n->a; arg; arg = arg->next) compile_as(arg, USE_ARGUMENT);
    if (n->kind == N_INDIRECT) {
        compile_value(n->b), mark(n), EMIT(OP_CALL_INDIRECT, list_length(n->a));
    } else {
        mark(n), EMIT(n->function->body ? OP_CALL : OP_UNDEFINED, (intptr_t)n->function, list_length(n->a));
    }
}

static void compile_substitution(const node *n) {
    const node *replacement = n->a->next, *target = replacement->next;
    compile_regex(n->a), compile_value(replacement), compile_as(target, USE_PLACE);
    EMIT(OP_SUBSTITUTE, n->operation), emit_update(target);
}

static void compile_getline(const node *n) {
    int32_t array_operand = n->a ? compile_path(n->a) : 0;
    if (n->b) compile_value(n->b);
    mark(n), EMIT(OP_GETLINE, n->operation, n->a != NULL);
    if (n->a) emit_access(n->a, array_operand, USE_PLACE), EMIT(OP_STORE_LINE), emit_update(n->a);
}

/* With no `then` and `otherwise`, the value is 1 or 0. */
static void compile_choice(const node *condition, const node *then, const node *otherwise) {
    label second = {0}, end = {0};
    compile_branch(condition, false, &second);
    then ? compile_value(then) : EMIT(OP_LOAD, constant_slot(true));
    emit_jump(&end), place_label(&second);
    otherwise ? compile_value(otherwise) : EMIT(OP_LOAD, constant_slot(false));
    place_label(&end);
}

void compile_value(const node *n) {
    check_depth(n->where);
    switch (n->kind) {
    case N_CONSTANT: EMIT(OP_LOAD, n->slot); break;
    case N_VARIABLE:
    case N_ELEMENT:
    case N_FIELD: compile_as(n, USE_SCALAR); break;
    case N_GROUP: compile_value(n->a); break;
    case N_ASSIGN: compile_assignment(n, true); break;
    case N_INCREMENT: compile_increment(n, true); break;
    case N_ARITHMETIC: compile_arithmetic(n); break;
    case N_UNARY: compile_number(n->a), EMIT(OP_SIGN, n->operation); break;
    case N_CHOICE: compile_choice(n->a, n->b, n->c); break;
    case N_CONCATENATE: EMIT(OP_CONCATENATE, compile_list(n->a)); break;
    case N_BUILTIN: compile_builtin(n); break;
    case N_SUBSTITUTE: compile_substitution(n); break;
    case N_CALL:
    case N_INDIRECT: compile_call(n); break;
    case N_GETLINE: compile_getline(n); break;
    default: compile_choice(n, NULL, NULL);
    }
}

void compile_effect(const node *n) {
    if (n->kind == N_ASSIGN) {
        compile_assignment(n, false);
    } else if (n->kind == N_INCREMENT) {
        compile_increment(n, false);
    } else {
        compile_value(n), EMIT(OP_POP);
    }
}

static void emit_test(const node *n, bool when) {
    if (n->kind == N_REGEX) {
        EMIT(OP_IF_RECORD_MATCHES, n->slot, when);
    } else if (n->kind == N_IN) {
        EMIT(OP_IF_IN, compile_subscripts(n), when);
    } else if (n->kind == N_COMPARE) {
        compile_value(n->a);
        EMIT(OP_IF_COMPARES, compile_right(n->b, compile_value), when ? n->operation : n->operation ^ IF_ANY);
    } else if (n->kind == N_MATCH) {
        compile_value(n->a);
        int32_t right = n->b->kind == N_REGEX ? n->b->slot : compile_right(n->b, compile_regex);
        mark(n), EMIT(OP_IF_MATCHES, right, when);
    } else {
        compile_value(n), EMIT(OP_IF_TRUE, when);
    }
}

void compile_branch(const node *n, bool when, label *target) {
    check_depth(n->where);
    n = ungrouped(n);
    if (n->kind == N_NOT) {
        compile_branch(n->a, !when, target);
    } else if (n->kind == N_AND || n->kind == N_OR) {
        bool settles = n->kind == N_OR;
        label past = {0};
        compile_branch(n->a, settles, when == settles ? target : &past);
        compile_branch(n->b, when, target);
        place_label(&past);
    } else {
        emit_test(n, when), emit_target(target);
    }
}
