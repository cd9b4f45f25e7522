/* Defining and calling functions. */
#include "sh/builtins/builtin.h"

void sh_undefine_function(sh_symbol *symbol) {
    if (symbol->function) sh_arena_release(symbol->function->arena);
    free(symbol->function);
    symbol->function = NULL;
}

int sh_define_function(const sh_node *node) {
    sh.line = node->line;
    if (strpbrk(node->name, "$'\"\\`")) return sh_error("`%s': not a valid identifier", node->name);
    sh_symbol *symbol = sh_intern(node->name);
    if (sh.options[SH_POSIX] && sh_builtin_of(symbol) && (symbol->builtin->flags & SH_SPECIAL))
        return sh_error("`%s': is a special builtin", node->name), sh_unwind(SH_EXIT, SH_USAGE);
    unsigned flags = symbol->function ? symbol->function->flags : 0;
    if (flags & SH_READONLY) return sh_error("%s: readonly function", node->name);
    node->arena->references++;
    sh_undefine_function(symbol);
    symbol->function = sh_zeroed(sizeof *symbol->function);
    const char *source = sh.frame ? sh.frame->source : sh.input_flag == 'c' ? "environment" : "main";
    *symbol->function = (sh_function){node->body, node->arena, sh_intern(source)->name, node->line, flags};
    if (sh.options[SH_ALLEXPORT]) sh_add_flags(&symbol->function->flags, symbol, SH_EXPORTED);
    return 0;
}

/* A function starts without these traps, unless they are inherited. One that it sets stays. */
static void set_traps_aside(sh_trap saved[3], bool is_traced) {
    for (int number = SH_TRAP_DEBUG; number <= SH_TRAP_RETURN; number++) {
        bool is_inherited = number == SH_TRAP_ERR ? sh.options[SH_ERRTRACE] : is_traced || sh.options[SH_FUNCTRACE];
        saved[number - SH_TRAP_DEBUG] = is_inherited ? (sh_trap){0} : sh_traps[number];
        if (!is_inherited) sh_traps[number] = (sh_trap){0};
    }
}

static void bring_traps_back(const sh_trap saved[3]) {
    for (int i = 0; i < 3; i++) {
        if (!sh_traps[SH_TRAP_DEBUG + i].text)
            sh_traps[SH_TRAP_DEBUG + i] = saved[i];
        else
            free(saved[i].text);
    }
}

static bool passes_nesting_limit(const sh_symbol *symbol) {
    static sh_symbol *setting;
    if (!setting) setting = sh_intern("FUNCNEST");
    int64_t limit;
    const char *text = sh_value_of(setting->variable);
    if (!text || !sh_parse_integer(&limit, text) || limit <= 0 || sh.function_depth < limit) return false;
    return sh_unwind(SH_DISCARD, sh_error("%s: maximum function nesting level exceeded (%lld)", symbol->name, limit));
}

void sh_finish_call(void) {
    if (sh.unwind > SH_RETURN) return;
    int status = sh.status;
    if (sh.unwind == SH_RETURN) {
        sh.status = sh.status_before_return;
        sh.unwind = SH_RUNNING;
    }
    if (!sh.unwind) sh_run_trap(SH_TRAP_RETURN);
    if (sh.unwind < SH_RETURN) sh.status = status;
    if (sh.unwind == SH_RETURN) sh.unwind = SH_RUNNING;
}

static void run_body(const sh_node *body, bool is_traced) {
    sh_trap saved[3];
    set_traps_aside(saved, is_traced);
    sh.line = body->line;
    sh_run_trap(SH_TRAP_DEBUG);
    if (!sh.unwind) sh_run(body);
    sh_finish_call();
    bring_traps_back(saved);
}

int sh_call_function(sh_symbol *symbol, char **args, size_t count) {
    if (passes_nesting_limit(symbol)) return 1;
    const sh_function *function = symbol->function;
    sh_arena *arena = function->arena;
    sh_frame frame = {symbol->name, function->source, sh.line, true, sh.frame};
    if (sh.options[SH_EXTDEBUG]) frame.args = (sh_list){args, count};
    sh_arguments arguments = sh.arguments;
    int loop_depth = sh.loop_depth, option_offset = sh.option_offset;
    bool has_own_options = false;
    sh_scope scope;
    arena->references++;
    sh_scope_push(&scope, false);
    sh.arguments = (sh_arguments){args, count};
    sh.frame = &frame;
    sh.loop_depth = 0;
    sh.function_depth++;
    run_body(function->body, function->flags & SH_TRACED);
    sh.function_depth--;
    sh.loop_depth = loop_depth;
    sh.frame = frame.outer;
    sh.line = frame.caller_line;
    free(sh.arguments.block);
    sh.arguments = arguments;
    /* A function with an OPTIND of its own leaves its caller's getopts where it was. */
    for (const sh_variable *variable = scope.variables; variable; variable = variable->sibling)
        if (variable->symbol && variable->symbol->is_watched && sh_equal(variable->symbol->name, "OPTIND"))
            has_own_options = true;
    sh_scope_pop();
    if (has_own_options) sh.option_offset = option_offset;
    sh_arena_release(arena);
    return sh.status;
}
