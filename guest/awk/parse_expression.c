/* Expressions, from the tightest binding to the loosest. */
#include "awk/lexer.h"
#include "awk/pattern.h"
#include "awk/streams.h"
#include "awk/tree.h"
#include "awk/variables.h"

static bool is_in_print; /* and not within brackets */

static node *parse_unary(void);
static node *parse_sum(void);
static node *parse_primary(void);

void check_depth(location where) {
    if (nc_stack_is_low((uintptr_t)__builtin_frame_address(0)))
        program_error(where, "the program is nested too deeply");
}

node *new_node(node_kind kind, node *a, node *b) {
    node *n = malloc(sizeof *n);
    *n = (node){.kind = kind, .where = lex.where, .a = a, .b = b};
    return n;
}

static node *new_operation(node_kind kind, int operation, node *a, node *b) {
    node *n = new_node(kind, a, b);
    n->operation = operation;
    return n;
}

static node *new_constant(node_kind kind, value v) {
    node *n = new_node(kind, NULL, NULL);
    n->slot = add_global(NULL, v);
    return n;
}

static bool is_number_constant(const node *n) { return n->kind == N_CONSTANT && is_number(globals[n->slot]); }
static node *new_record_field(void) { return new_node(N_FIELD, new_constant(N_CONSTANT, from_number(0)), NULL); }

static node *parse_list(void) {
    node *first = parse_expression();
    for (node *last = first; accept(','); last = last->next) skip_newlines(), last->next = parse_expression();
    return first;
}

/* After the opening bracket. */
static node *parse_enclosed(int closer, bool may_be_empty) {
    bool was_in_print = is_in_print;
    is_in_print = false;
    node *list = may_be_empty && lex.token == closer ? NULL : parse_list();
    is_in_print = was_in_print;
    expect(closer);
    return list;
}

static node *parse_name(void) {
    if (lex.token != T_NAME && lex.token != T_CALL) syntax_error();
    node *n = new_node(N_VARIABLE, NULL, NULL);
    n->name = lex.name;
    n->slot = slot_of_variable(lex.name);
    advance();
    return n;
}

node *parse_variable(void) {
    node *n = parse_name();
    while (accept('[')) n = new_node(N_ELEMENT, n, parse_enclosed(']', false));
    return n;
}

static node *parse_regex(bool is_typed) {
    if (lex.token != '/' && (lex.token != T_MODIFY || lex.operation != '/')) syntax_error();
    string *source = take_regex();
    const char *error;
    pattern *p = try_new_pattern(source, &error);
    if (!p) program_error(lex.where, "%s: /%s/", error, source->text);
    node *n =
        is_typed ? new_constant(N_CONSTANT, tagged(TAG_REGEX, source)) : new_constant(N_REGEX, tagged(TAG_PATTERN, p));
    advance();
    return n;
}

static node *finish_substitution(node *call) {
    node *replacement = call->a->next;
    if (!replacement->next) replacement->next = new_record_field();
    if (!is_assignable(replacement->next) && replacement->next->kind != N_CONSTANT)
        token_error("%s third parameter is not a changeable object", call->builtin->name);
    call->kind = N_SUBSTITUTE;
    call->operation = call->builtin->name[0] == 'g';
    return call;
}

static node *parse_builtin(void) {
    node *call = new_node(N_BUILTIN, NULL, NULL);
    const builtin *callee = call->builtin = lex.builtin;
    advance();
    if (lex.token != '(' && nc_equal(callee->name, "length")) return call;
    expect('(');
    bool was_in_print = is_in_print;
    is_in_print = false;
    if (lex.token != ')') call->a = parse_list();
    is_in_print = was_in_print;
    if (lex.token != ')') syntax_error();
    size_t count = list_length(call->a);
    if (count < callee->least || (count > strlen(callee->arguments) && !strchr(callee->arguments, '*')))
        token_error("%zu is invalid as number of arguments for %s", count, callee->name);
    if (!callee->run) finish_substitution(call);
    advance();
    return call;
}

static node *parse_call(bool is_indirect) {
    node *call = new_node(is_indirect ? N_INDIRECT : N_CALL, NULL, NULL);
    if (is_indirect) {
        call->b = parse_name();
    } else {
        call->function = declare_function(qualify(lex.name));
        advance();
    }
    expect('(');
    call->a = parse_enclosed(')', true);
    return call;
}

static node *parse_target(void) {
    if (lex.token != T_NAME && lex.token != '$') syntax_error();
    return parse_primary();
}

/* After the keyword. */
static node *parse_getline(redirection kind, node *command) {
    node *n = new_operation(N_GETLINE, kind, lex.token == T_NAME || lex.token == '$' ? parse_target() : NULL, command);
    if (!command && accept('<')) n->operation = FROM_FILE, n->b = parse_sum();
    if (!n->operation && (parsing_rule == BEGINFILE_RULE || parsing_rule == ENDFILE_RULE))
        program_error(n->where, "non-redirected `getline' invalid inside `%s' rule", rule_names[parsing_rule]);
    return n;
}

static node *new_unary(int token, node *operand) {
    if (token == '!') return new_node(N_NOT, operand, NULL);
    if (!is_number_constant(operand)) return new_operation(N_UNARY, token, operand, NULL);
    if (token == '-') globals[operand->slot] = from_number(-number_in(globals[operand->slot]));
    return operand;
}

static bool at_unary(void) { return lex.token == '-' || lex.token == '+' || lex.token == '!'; }

static node *finish_increment(node *target) {
    if (accept(T_INCREMENT)) return new_operation(N_INCREMENT, '+', target, NULL);
    return accept(T_DECREMENT) ? new_operation(N_INCREMENT, '-', target, NULL) : target;
}

/* $i++ is ($i)++, but $$i++ is $($i++). */
static node *parse_field_index(void) {
    int token = lex.token;
    check_depth(lex.where);
    if (at_unary()) return advance(), new_unary(token, parse_field_index());
    node *n = parse_primary();
    return token == '$' ? finish_increment(n) : n;
}

static node *parse_primary(void) {
    check_depth(lex.where);
    int token = lex.token;
    switch (token) {
    case T_NUMBER:
    case T_STRING: {
        node *n = new_constant(N_CONSTANT, lex.constant);
        return advance(), n;
    }
    case T_NAME: return parse_variable();
    case T_CALL: return parse_call(false);
    case T_BUILTIN: return parse_builtin();
    case T_GETLINE: return advance(), parse_getline(NOT_REDIRECTED, NULL);
    case '$': return advance(), new_node(N_FIELD, parse_field_index(), NULL);
    case '(': return advance(), new_node(N_GROUP, parse_enclosed(')', false), NULL);
    case '@': return advance(), lex.token == T_CALL ? parse_call(true) : parse_regex(true);
    case T_INCREMENT:
    case T_DECREMENT: {
        advance();
        node *target = parse_target();
        return new_operation(N_ASSIGN, token == T_INCREMENT ? '+' : '-', target,
                             new_constant(N_CONSTANT, from_number(1)));
    }
    default: return parse_regex(false);
    }
}

/* In `x /=/ ...` the slash could begin a regex, but after a variable it never does. */
static node *parse_assignment(node *target) {
    node *n = new_operation(N_ASSIGN, lex.token == '=' ? 0 : lex.operation, target, NULL);
    advance();
    n->b = parse_expression();
    return n;
}

/* An assignment is taken as soon as its target is, so that it may follow any operator: a && b = 1. */
static node *parse_postfix(void) {
    node *n = parse_primary();
    if (n->kind == N_GROUP && n->a->next) expect(T_IN), n->kind = N_IN, n->b = n->a, n->a = parse_variable();
    if (!is_assignable(n)) return n;
    return lex.token == '=' || lex.token == T_MODIFY ? parse_assignment(n) : finish_increment(n);
}

static node *parse_unary(void) {
    int token = lex.token;
    check_depth(lex.where);
    if (at_unary()) return advance(), new_unary(token, parse_unary());
    node *base = parse_postfix();
    return accept('^') ? new_operation(N_ARITHMETIC, '^', base, parse_unary()) : base;
}

static node *parse_product(void) {
    node *n = parse_unary();
    for (int token; (token = lex.token) == '*' || token == '/' || token == '%';)
        advance(), n = new_operation(N_ARITHMETIC, token, n, parse_unary());
    return n;
}

static node *parse_sum(void) {
    node *n = parse_product();
    for (int token; (token = lex.token) == '+' || token == '-';)
        advance(), n = new_operation(N_ARITHMETIC, token, n, parse_product());
    return n;
}

static bool begins_operand(void) {
    int token = lex.token;
    return (token >= T_NUMBER && token <= T_BUILTIN) || token == '$' || token == '(' || token == '!' || token == '@' ||
           token == T_INCREMENT || token == T_DECREMENT || token == T_GETLINE;
}

node *parse_concatenation(void) {
    node *first = parse_sum();
    for (node *last = first; begins_operand(); last = last->next) last->next = parse_sum();
    return first->next ? new_node(N_CONCATENATE, first, NULL) : first;
}

/* What follows `command | getline` may be arithmetic on its result. */
static node *parse_piped(void) {
    node *n = parse_concatenation();
    while (!is_in_print && (lex.token == '|' || lex.token == T_COPROCESS)) {
        redirection kind = lex.token == '|' ? FROM_COMMAND : COPROCESS;
        advance();
        expect(T_GETLINE);
        n = parse_getline(kind, n);
        for (int token; (token = lex.token) == '+' || token == '-';)
            advance(), n = new_operation(N_ARITHMETIC, token, n, parse_product());
    }
    return n;
}

static int comparison_at_token(void) {
    switch (lex.token) {
    case '<': return IF_LESS;
    case '>': return is_in_print ? 0 : IF_GREATER;
    case T_AT_MOST: return IF_LESS | IF_EQUAL;
    case T_AT_LEAST: return IF_GREATER | IF_EQUAL;
    case T_EQUAL: return IF_EQUAL;
    case T_UNEQUAL: return IF_ANY ^ IF_EQUAL;
    default: return 0;
    }
}

static node *finish_comparison(node *left) {
    int comparison = comparison_at_token();
    return comparison ? (advance(), new_operation(N_COMPARE, comparison, left, parse_piped())) : left;
}

static node *parse_match(void) {
    for (node *n = finish_comparison(parse_piped());;) {
        int token = lex.token;
        if (accept('~') || accept(T_NO_MATCH)) {
            n = new_node(N_MATCH, n, finish_comparison(parse_piped()));
            if (token == T_NO_MATCH) n = new_node(N_NOT, n, NULL);
        } else if (accept(T_IN)) {
            n = finish_comparison(new_node(N_IN, parse_variable(), n));
        } else {
            return n;
        }
    }
}

static node *parse_conjunction(void) {
    node *n = parse_match();
    while (accept(T_AND)) skip_newlines(), n = new_node(N_AND, n, parse_match());
    return n;
}

node *parse_expression(void) {
    node *n = parse_conjunction();
    while (accept(T_OR)) skip_newlines(), n = new_node(N_OR, n, parse_conjunction());
    if (!accept('?')) return n;
    skip_newlines();
    n = new_node(N_CHOICE, n, parse_expression());
    expect(':');
    skip_newlines();
    n->c = parse_expression();
    return n;
}

static bool ends_print_list(void) {
    int token = lex.token;
    return token == ';' || token == '\n' || token == '}' || token == ')' || token == '>' || token == '|' ||
           token == T_APPEND || token == T_COPROCESS || token == T_END_OF_TEXT;
}

/* print (a, b) has two arguments, but print (a)(b), c does too. Only what follows the parenthesis can tell. */
node *parse_print_list(void) {
    lexer before = lex;
    if (accept('(')) {
        node *list = parse_enclosed(')', false);
        if (ends_print_list()) return list;
        lex = before;
    }
    is_in_print = true;
    node *list = ends_print_list() ? NULL : parse_list();
    is_in_print = false;
    return list;
}

node *parse_case_label(void) {
    node *label = parse_unary();
    if (label->kind != N_CONSTANT && label->kind != N_REGEX) syntax_error();
    return label;
}
