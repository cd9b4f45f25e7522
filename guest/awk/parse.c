/* Statements, rules, functions and source files. */
#include <ctype.h>

#include "awk/array.h"
#include "awk/input.h"
#include "awk/lexer.h"
#include "awk/streams.h"
#include "awk/tree.h"
#include "awk/variables.h"
#include "common/command.h"

awk_program program;
rule_kind parsing_rule;
const char *const rule_names[RULE_KINDS] = {"BEGIN", "Rule", "END", "BEGINFILE", "ENDFILE"};

static function *parsing_function;
static array functions_by_name;
static node *last_rules[RULE_KINDS];
static int loop_depth, switch_depth;

static node *parse_statement(void);

const char *qualify(const char *name) {
    if (nc_starts_with(name, "awk::")) return name + strlen("awk::");
    if (!lex.space || strchr(name, ':') || !name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")]) return name;
    return nc_format("%s::%s", lex.space, name);
}

static int find_parameter(const char *name) {
    for (size_t i = 0; parsing_function && i < parsing_function->parameters.count; i++)
        if (nc_equal(parsing_function->parameters.items[i], name)) return (int)i;
    return -1;
}

int slot_of_variable(const char *name) {
    int parameter = find_parameter(name);
    if (parameter >= 0) return ~parameter;
    int slot = find_or_add_global(qualify(name));
    if (slot == VAR_ENVIRON || slot == VAR_SYMTAB) load_environ();
    if (slot == VAR_PROCINFO || slot == VAR_SYMTAB) load_procinfo();
    return slot;
}

static function *find_declared(const char *name) {
    value index = get_named(&functions_by_name, name);
    return is_number(index) ? program.functions.items[(size_t)number_in(index)] : NULL;
}

function *find_function(const char *name) {
    function *found = find_declared(nc_starts_with(name, "awk::") ? name + strlen("awk::") : name);
    return found && found->body ? found : NULL;
}

function *declare_function(const char *name) {
    function *found = find_declared(name);
    if (found) return found;
    found = nc_allocate(1, sizeof *found);
    *found = (function){.name = name, .where = lex.where};
    set_named(&functions_by_name, name, from_number(program.functions.count));
    NC_APPEND(program.functions, found);
    return found;
}

bool is_shadowed(const char *name) { return find_parameter(name) >= 0 || (lex.space && find_declared(qualify(name))); }

static bool ends_statement(void) { return lex.token == ';' || lex.token == '\n' || lex.token == '}' || !lex.token; }

static node *parse_print(node_kind kind) {
    node *n = new_node(kind, NULL, NULL);
    advance();
    n->a = parse_print_list();
    n->operation = accept('>')           ? TO_FILE
                   : accept(T_APPEND)    ? TO_END_OF_FILE
                   : accept('|')         ? TO_COMMAND
                   : accept(T_COPROCESS) ? COPROCESS
                                         : NOT_REDIRECTED;
    if (n->operation) n->b = parse_concatenation();
    return n;
}

static node *parse_delete(void) {
    node *n = new_node(N_DELETE, NULL, NULL);
    advance();
    bool has_parentheses = accept('(');
    n->a = parse_variable();
    if (has_parentheses) expect(')');
    return n;
}

static node *parse_simple_statement(void) {
    if (lex.token == T_PRINT || lex.token == T_PRINTF) return parse_print(lex.token == T_PRINT ? N_PRINT : N_PRINTF);
    return lex.token == T_DELETE ? parse_delete() : parse_expression();
}

static node *parse_statements(void) {
    node *block = new_node(N_BLOCK, NULL, NULL);
    skip_newlines();
    for (node **link = &block->a; lex.token != '}' && lex.token != T_CASE && lex.token != T_DEFAULT;
         link = &(*link)->next)
        *link = parse_statement();
    return block;
}

static node *parse_block(void) {
    expect('{');
    node *block = parse_statements();
    expect('}');
    return block;
}

static node *parse_condition(void) {
    expect('(');
    node *condition = parse_expression();
    expect(')');
    return condition;
}

static node *parse_loop_body(void) {
    skip_newlines();
    loop_depth++;
    node *body = parse_statement();
    loop_depth--;
    return body;
}

static node *parse_if(void) {
    node *n = new_node(N_IF, parse_condition(), NULL);
    skip_newlines();
    n->b = parse_statement();
    if (accept(T_ELSE)) skip_newlines(), n->c = parse_statement();
    return n;
}

static node *parse_do(void) {
    node *n = new_node(N_DO, NULL, parse_loop_body());
    expect(T_WHILE);
    n->a = parse_condition();
    return n;
}

static node *parse_for(void) {
    node *n = new_node(N_FOR, NULL, NULL);
    expect('(');
    if (lex.token != ';') n->d = parse_simple_statement();
    if (n->d && n->d->kind == N_IN && n->d->b->kind == N_VARIABLE && !n->d->b->next && lex.token == ')') {
        *n = (node){.kind = N_FOR_IN, .where = n->where, .a = n->d->b, .c = n->d->a};
    } else {
        expect(';'), skip_newlines();
        if (lex.token != ';') n->a = parse_expression();
        expect(';'), skip_newlines();
        if (lex.token != ')') n->c = parse_simple_statement();
    }
    expect(')');
    n->b = parse_loop_body();
    return n;
}

static void check_case_is_new(const node *cases, const node *label) {
    for (; cases; cases = cases->next) {
        if (!label && !cases->a) program_error(lex.where, "duplicate `default' detected in switch body");
        if (!label || !cases->a || label->kind != N_CONSTANT || cases->a->kind != N_CONSTANT) continue;
        if (compare_values(globals[label->slot], globals[cases->a->slot]) == 0)
            program_error(lex.where, "duplicate case values in switch body: %s",
                          as_string(&globals[label->slot])->text);
    }
}

static node *parse_switch(void) {
    node *n = new_node(N_SWITCH, parse_condition(), NULL);
    skip_newlines(), expect('{'), skip_newlines();
    switch_depth++;
    for (node **link = &n->b; !accept('}'); link = &(*link)->next) {
        node *label = accept(T_DEFAULT) ? NULL : (expect(T_CASE), parse_case_label());
        check_case_is_new(n->b, label);
        expect(':');
        *link = new_node(N_CASE, label, parse_statements());
    }
    switch_depth--;
    return n;
}

static node *parse_jump(node_kind kind) {
    if (kind == N_BREAK && !loop_depth && !switch_depth)
        program_error(lex.where, "`break' is not allowed outside a loop or switch");
    if (kind == N_CONTINUE && !loop_depth) program_error(lex.where, "`continue' is not allowed outside a loop");
    if (kind == N_RETURN && !parsing_function) token_error("`return' used outside function context");
    if ((kind == N_NEXT || (kind == N_NEXTFILE && parsing_rule != BEGINFILE_RULE)) && parsing_rule != MAIN_RULE &&
        !parsing_function)
        program_error(lex.where, "`%s' used in %s action", lex.name, rule_names[parsing_rule]);
    node *n = new_node(kind, NULL, NULL);
    advance();
    if (kind >= N_EXIT && !ends_statement()) n->a = parse_expression();
    return n;
}

static node *parse_bare_statement(void) {
    if (lex.token == '{') return parse_block();
    if (accept(';')) return new_node(N_BLOCK, NULL, NULL);
    if (accept(T_IF)) return parse_if();
    if (accept(T_FOR)) return parse_for();
    if (accept(T_DO)) {
        node *n = parse_do();
        return accept(';'), n;
    }
    if (accept(T_SWITCH)) return parse_switch();
    if (accept(T_WHILE)) {
        node *condition = parse_condition();
        return new_node(N_FOR, condition, parse_loop_body());
    }
    bool is_jump = lex.token >= T_BREAK && lex.token <= T_RETURN;
    node *n = is_jump ? parse_jump(N_BREAK + (lex.token - T_BREAK)) : parse_simple_statement();
    if (!ends_statement()) syntax_error();
    accept(';');
    return n;
}

static node *parse_statement(void) {
    check_depth(lex.where);
    node *n = parse_bare_statement();
    skip_newlines();
    return n;
}

static void parse_parameter(function *f) {
    if (lex.token != T_NAME && !(lex.token == T_BUILTIN && lex.builtin->is_extension)) syntax_error();
    int slot = find_global(lex.name), earlier = find_parameter(lex.name);
    if (nc_equal(lex.name, f->name))
        program_error(lex.where, "function `%s': cannot use function name as parameter name", f->name);
    if (slot >= 0 && slot < SPECIAL_COUNT)
        program_error(lex.where, "function `%s': cannot use special variable `%s' as a function parameter", f->name,
                      lex.name);
    if (earlier >= 0)
        program_error(lex.where, "function `%s': parameter #%zu, `%s', duplicates parameter #%d", f->name,
                      f->parameters.count + 1, lex.name, earlier + 1);
    NC_APPEND(f->parameters, lex.name);
    advance();
}

static void parse_function(void) {
    if (lex.token == T_BUILTIN && !(lex.space && lex.builtin->is_extension))
        token_error("`%s' is a built-in function, it cannot be redefined", lex.name);
    if (lex.token != T_NAME && lex.token != T_CALL && lex.token != T_BUILTIN) syntax_error();
    function *f = parsing_function = declare_function(qualify(lex.name));
    if (f->body) program_error(lex.where, "function name `%s' previously defined", f->name);
    f->where = lex.where;
    parsing_rule = RULE_KINDS;
    advance(), expect('(');
    if (lex.token != ')') parse_parameter(f);
    while (accept(',')) skip_newlines(), parse_parameter(f);
    expect(')'), skip_newlines();
    f->body = parse_block();
    parsing_function = NULL;
    set_named(pointer_of(globals[VAR_FUNCTAB]), f->name, from_c_string(f->name));
}

static node *parse_main_rule(void) {
    if (lex.token == '{') return parse_block();
    node *n = new_node(N_IF, parse_expression(), NULL);
    if (accept(',')) skip_newlines(), n->kind = N_RANGE, n->c = parse_expression();
    if (lex.token != '{' && (!ends_statement() || lex.token == '}')) syntax_error();
    n->b = lex.token == '{' ? parse_block() : new_node(N_PRINT, NULL, NULL);
    return n;
}

static void parse_rule(void) {
    rule_kind kind = parsing_rule = accept(T_BEGIN)       ? BEGIN_RULE
                                    : accept(T_END)       ? END_RULE
                                    : accept(T_BEGINFILE) ? BEGINFILE_RULE
                                    : accept(T_ENDFILE)   ? ENDFILE_RULE
                                                          : MAIN_RULE;
    if (kind != MAIN_RULE && ends_statement())
        nc_warn("%s%s blocks must have an action part", describe_location(lex.where), rule_names[kind]), nc_exit(1);
    node *rule = kind == MAIN_RULE ? parse_main_rule() : parse_block();
    *(last_rules[kind] ? &last_rules[kind]->next : &program.rules[kind]) = rule;
    last_rules[kind] = rule;
    program.has_rule[kind] = true;
}

static void set_namespace(const char *name) {
    if (name_length(name) != strlen(name) || !*name || strchr(name, ':'))
        program_error(lex.where, "namespace name `%s' must meet identifier naming rules", name);
    if (is_reserved(name))
        program_error(lex.where, "using reserved identifier `%s' as a namespace is not allowed", name);
    lex.space = nc_equal(name, "awk") ? NULL : name;
}

static const char *inherited_space;

/* Returns false, having taken nothing, if the @ begins a pattern. */
static bool parse_directive(void) {
    lexer before = lex;
    if (!accept('@') || lex.token != T_NAME) return lex = before, false;
    const char *directive = lex.name;
    advance();
    if (lex.token != T_STRING) syntax_error();
    const char *argument = string_in(lex.constant)->text;
    if (nc_equal(directive, "include") || nc_equal(directive, "nsinclude")) {
        inherited_space = *directive == 'n' ? lex.space : NULL;
        parse_file(argument, true);
    } else if (nc_equal(directive, "load")) {
        load_extension(argument);
    } else if (nc_equal(directive, "namespace")) {
        set_namespace(argument);
    } else {
        syntax_error();
    }
    return advance(), true;
}

void parse_source(const char *name, nc_span text) {
    lexer outer = lex;
    check_depth(lex.where);
    begin_lexing(name, text);
    lex.space = inherited_space, inherited_space = NULL;
    for (skip_newlines(); lex.token; skip_newlines()) {
        if (accept(T_FUNCTION)) {
            parse_function();
        } else if (!accept(';') && !parse_directive()) {
            parse_rule();
        }
    }
    lex = outer;
}

void load_extension(const char *name) {
    if (!nc_equal(name, "ordchr")) fatal("cannot load `%s': the only extension in this sandbox is ordchr", name);
    enable_ordchr();
}

/* Along AWKPATH, and then the same with .awk added. */
static char *find_source(const char *name) {
    const char *folders = getenv("AWKPATH");
    if (strchr(name, '/') || !folders) folders = "";
    for (const char *suffix = "";; suffix = ".awk") {
        for (const char *at = folders; at; at = strchr(at, ':') ? strchr(at, ':') + 1 : NULL) {
            int len = (int)strcspn(at, ":");
            char *path = nc_format("%.*s%s%s%s", len, at, len ? "/" : "", name, suffix);
            if (access(path, F_OK) == 0) return path;
            free(path);
        }
        if (*suffix) return NULL;
    }
}

void parse_file(const char *name, bool is_library) {
    static array libraries;
    /* Never from a file of that name, which could have come with the data. */
    if (is_library && (nc_equal(name, "inplace") || nc_equal(name, "inplace.awk"))) {
        enable_inplace();
        return;
    }
    const char *path = nc_equal(name, "-") || nc_equal(name, "/dev/stdin") ? "-" : find_source(name);
    if (path && is_library && is_number(get_named(&libraries, path))) return;
    source in;
    if (!path || !open_source(&in, path)) fatal("cannot open source file `%s' for reading: %s", name, strerror(errno));
    set_named(&libraries, path, from_number(1));
    nc_span text = nc_read_rest(&in.reader);
    if (in.reader.error) fatal("cannot read source file `%s': %s", name, strerror(in.reader.error));
    parse_source(name, text);
    close_source(&in);
}
