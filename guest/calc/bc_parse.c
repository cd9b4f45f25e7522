/* bc's grammar. After a syntax error the token sticks at T_ERROR, so that the parser unwinds by itself. */
#include <stdlib.h>

#include "calc/bc.h"
#include "common/message.h"
#include "common/output.h"

enum {
    OR_LEVEL = 1,
    AND_LEVEL,
    NOT_LEVEL,
    COMPARE_LEVEL,
    ASSIGN_LEVEL,
    SUM_LEVEL,
    PRODUCT_LEVEL,
    POWER_LEVEL,
    SIGN_LEVEL
};

static lexer lex;
static NC_LIST(node *) line_nodes;
static node *function;
static int address, loop_depth, bad_token;

static node *parse_expression(int level);
static node *parse_statement(void);

static void syntax_error(void) {
    if (lex.token == T_ERROR) return;
    report_error(&lex, "syntax error");
    bad_token = lex.token, lex.token = T_ERROR;
}

static bool accept(int token) { return lex.token == token && (next_token(&lex), true); }

static void expect(int token) {
    if (!accept(token)) syntax_error();
}

/* `size` is that of its instruction in GNU's bc. */
static node *new_node(int kind, int size, node *a, node *b) {
    node *n = malloc(sizeof *n);
    *n = (node){.kind = kind, .address = address += size, .a = a, .b = b};
    NC_APPEND(line_nodes, n);
    return n;
}

static node *take_text(int size) {
    node *n = new_node(lex.token, size, NULL, NULL);
    n->text = (nc_span){nc_duplicate(nc_buffer_string(&lex.text), lex.text.len), lex.text.len};
    next_token(&lex);
    return n;
}

static symbol *take_name(void) {
    symbol *name = intern(lex.token == T_NAME ? lex.text.ptr : "");
    expect(T_NAME);
    return name;
}

static node *parse_parenthesised(void) {
    expect('(');
    node *n = parse_expression(0);
    expect(')');
    return n;
}

static bool is_void_call(const node *n) {
    return n->kind == N_CALL && n->symbol->function && n->symbol->function->operation == T_VOID;
}

/* Makes sure that it is a number. */
static node *checked(node *n) {
    if (n->kind == N_ARRAY) syntax_error();
    if (is_void_call(n)) report_error(&lex, "void expression where a value is needed");
    return n;
}

static node *parse_operation(int level);

static node *parse_arguments(void) {
    node *first = NULL, **link = &first;
    if (accept(')')) return NULL;
    do {
        *link = parse_operation(0);
        if ((*link)->kind != N_ARRAY) checked(*link);
        link = &(*link)->next;
    } while (accept(','));
    expect(')');
    return first;
}

static node *parse_named(void) {
    int token = lex.token;
    if (token >= T_SCALE && token <= T_LAST) {
        next_token(&lex);
        if (token == T_SCALE && lex.token == '(') return new_node(N_SCALE_OF, 2, parse_parenthesised(), NULL);
        return new_node(token, 2, NULL, NULL);
    }
    symbol *name = take_name();
    node *n = accept('(')    ? new_node(N_CALL, 2, parse_arguments(), NULL)
              : !accept('[') ? new_node(T_NAME, 2, NULL, NULL)
              : accept(']')  ? new_node(N_ARRAY, 3, NULL, NULL)
                             : new_node(N_ELEMENT, 2, parse_expression(0), NULL);
    if (n->kind == N_ELEMENT) expect(']');
    n->symbol = name;
    return n;
}

static bool is_assignable(const node *n) {
    return n->kind == T_NAME || n->kind == N_ELEMENT || (n->kind >= T_SCALE && n->kind <= T_LAST);
}

static node *new_change(int kind, int operation, node *target, node *amount) {
    if (!is_assignable(target)) syntax_error();
    node *n = new_node(kind, operation ? 3 : 0, target, amount);
    n->operation = operation;
    target->address = n->address;
    return n;
}

static node *parse_use_of_name(void) {
    node *n = parse_named();
    int token = lex.token, operation = token == T_MODIFY ? lex.operation : 0;
    if (accept('=') || accept(T_MODIFY)) return new_change('=', operation, n, parse_expression(ASSIGN_LEVEL));
    if (accept(T_INCREMENT) || accept(T_DECREMENT))
        return new_change(T_INCREMENT, token == T_INCREMENT ? '+' : '-', n, NULL);
    return n;
}

static void check_depth(void) {
    if (nc_stack_is_low((uintptr_t)__builtin_frame_address(0))) nc_die("the program is nested too deeply");
}

static node *parse_operand(void) {
    check_depth();
    int token = lex.token;
    if (token == T_NUMBER) return take_text(lex.text.len == 1 && *lex.text.ptr <= '1' ? 1 : (int)lex.text.len + 2);
    if (token == '(') return new_node('(', 0, parse_parenthesised(), NULL);
    if (accept('-')) return new_node(N_NEGATE, 1, parse_expression(SIGN_LEVEL), NULL);
    if (accept('!')) return new_node('!', 1, parse_expression(NOT_LEVEL), NULL);
    if (accept(T_LENGTH) || accept(T_SQRT)) return new_node(token, 2, parse_parenthesised(), NULL);
    if (accept(T_READ)) return expect('('), expect(')'), new_node(T_READ, 2, NULL, NULL);
    if (accept(T_INCREMENT) || accept(T_DECREMENT))
        return new_node('(', 0, new_change('=', token == T_INCREMENT ? '+' : '-', parse_named(), NULL), NULL);
    return parse_use_of_name();
}

static int level_of(int token) {
    if (token == T_OR || token == T_AND) return token == T_OR ? OR_LEVEL : AND_LEVEL;
    if (token == '<' || token == '>' || (token >= T_EQUAL && token <= T_AT_LEAST)) return COMPARE_LEVEL;
    if (token == '*' || token == '/' || token == '%') return PRODUCT_LEVEL;
    return token == '+' || token == '-' ? SUM_LEVEL : token == '^' ? POWER_LEVEL : 0;
}

/* Takes the operators that bind more tightly than `level`. */
static node *parse_operation(int level) {
    node *n = parse_operand();
    for (int token; level_of(token = lex.token) > level;) {
        next_token(&lex);
        n = new_node(token, 1, checked(n), parse_expression(level_of(token) - (token == '^')));
    }
    return n;
}

static node *parse_expression(int level) { return checked(parse_operation(level)); }

static node *parse_optional(int end) {
    node *n = lex.token == end ? NULL : parse_expression(0);
    expect(end);
    return n;
}

static node *parse_body(void) { return accept('\n'), parse_statement(); }

static node *parse_if(void) {
    node *n = new_node(T_IF, 3, parse_parenthesised(), NULL);
    n->b = parse_body();
    if (accept(T_ELSE)) address += 3, n->c = parse_body();
    return n;
}

static node *parse_loop(bool is_while) {
    node *n = new_node(T_FOR, 0, NULL, NULL);
    if (is_while) {
        n->a = parse_parenthesised(), address += 3;
    } else {
        expect('('), n->d = parse_optional(';'), n->a = parse_optional(';'), n->c = parse_optional(')'), address += 11;
    }
    loop_depth++;
    n->b = parse_body(), address += 3;
    loop_depth--;
    return n;
}

static node *parse_print(void) {
    node *n = new_node(T_PRINT, 0, NULL, NULL), **link = &n->a;
    do {
        *link = lex.token == T_STRING ? take_text((int)lex.text.len + 1) : parse_expression(0);
        link = &(*link)->next, address++;
    } while (accept(','));
    return n;
}

static bool ends_statement(void) {
    return lex.token == ';' || lex.token == '\n' || lex.token == '}' || lex.token == T_ELSE || lex.token == T_END;
}

static node *parse_return(void) {
    if (!function) report_error(&lex, "Return outside of a function.");
    node *result = NULL;
    if (lex.token == '(' && lex.in->at < lex.in->end && *lex.in->at == ')') {
        expect('('), expect(')');
    } else if (!ends_statement()) {
        result = parse_expression(0);
    }
    if (result && function && function->operation == T_VOID)
        report_error(&lex, "Return expression in a void function.");
    return new_node(T_RETURN, 1, result, NULL);
}

/* After the opening brace. */
static node *parse_block(void) {
    node *block = new_node('{', 0, NULL, NULL), **link = &block->a;
    while (lex.token != T_ERROR && !accept('}')) {
        if (accept(';') || accept('\n')) continue;
        *link = parse_statement(), link = &(*link)->next;
        if (!ends_statement()) syntax_error();
    }
    return block;
}

/* These act as they are read. */
static node *parse_notice(int token) {
    nc_puts(token == T_WARRANTY
                ? "This bc is part of Nacre, and comes with no warranty.\n"
                : "BC_BASE_MAX     = 2147483647\nBC_DIM_MAX      = 16777215\nBC_SCALE_MAX    = 2147483647\n"
                  "BC_STRING_MAX   = 2147483647\nMAX Exponent    = 9223372036854775807\nNumber of vars  = 32767\n");
    return new_node('{', 0, NULL, NULL);
}

static node *parse_statement(void) {
    check_depth();
    int token = lex.token;
    if (token == T_QUIT) nc_exit(0);
    if (token == T_STRING) return take_text((int)lex.text.len + 2);
    if (accept('{')) return parse_block();
    if (accept(T_IF)) return parse_if();
    if (accept(T_WHILE) || accept(T_FOR)) return parse_loop(token == T_WHILE);
    if (accept(T_PRINT)) return parse_print();
    if (accept(T_RETURN)) return parse_return();
    if (accept(T_LIMITS) || accept(T_WARRANTY)) return parse_notice(token);
    if ((token == T_BREAK || token == T_CONTINUE) && !loop_depth)
        report_error(&lex, token == T_BREAK ? "Break outside a for/while" : "Continue outside a for");
    if (accept(T_BREAK) || accept(T_CONTINUE) || accept(T_HALT)) return new_node(token, 3, NULL, NULL);
    node *n = parse_operation(0);
    return new_node(N_SHOW, 1, is_void_call(n) ? n : checked(n), NULL);
}

static node *parse_declarations(bool are_parameters) {
    node *first = NULL, **link = &first;
    do {
        node *n = *link = new_node(are_parameters && accept('*') ? N_REFERENCE : T_NAME, 0, NULL, NULL);
        n->symbol = take_name();
        if (n->kind == N_REFERENCE || lex.token == '[')
            expect('['), expect(']'), n->kind = n->kind == T_NAME ? N_ARRAY : n->kind;
        link = &n->next;
    } while (accept(','));
    return first;
}

/* Its nodes are never freed. */
static void parse_function(void) {
    int outer_address = address;
    size_t outer_nodes = line_nodes.count;
    address = 0;
    function = new_node(T_DEFINE, 0, NULL, NULL);
    if (accept(T_VOID)) function->operation = T_VOID;
    symbol *name = take_name();
    name->function = function, name->is_library = false;
    expect('(');
    if (lex.token != ')') function->a = parse_declarations(true);
    expect(')');
    while (accept('\n')) continue;
    expect('{');
    while (accept('\n')) continue;
    if (accept(T_AUTO)) function->c = parse_declarations(false);
    function->b = parse_block();
    if (lex.has_error) name->function = NULL;
    function = NULL, address = outer_address, line_nodes.count = outer_nodes;
}

/* It stops at the newline, without looking past it. */
static node *parse_line(void) {
    node *first = NULL, **link = &first;
    while (lex.token != '\n' && lex.token != T_ERROR) {
        if (accept(T_DEFINE)) {
            parse_function();
        } else if (!accept(';')) {
            *link = parse_statement(), link = &(*link)->next;
            if (lex.token != ';' && lex.token != '\n') syntax_error();
        }
    }
    return first;
}

static void free_line(void) {
    while (line_nodes.count) {
        node *n = line_nodes.items[--line_nodes.count];
        drop(n->number), free((void *)n->text.ptr), free(n);
    }
}

/* Passes over the rest of a bad line, and over the rest of the block that it was in. */
static void recover(void) {
    for (lex.token = bad_token; lex.token != T_END && (lex.token != '\n' || lex.open_braces > 0);) next_token(&lex);
}

void run_source(nc_reader *in, const char *name) {
    lex = (lexer){.in = in, .name = name, .line = 1};
    while (next_token(&lex) != T_END) {
        address = 0;
        node *statements = parse_line();
        if (lex.token == T_ERROR) recover();
        if (!lex.has_error) run_line(statements);
        free_line();
        lex.has_error = false, lex.open_braces = 0;
    }
}
