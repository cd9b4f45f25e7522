/* declare, local, export, readonly and unset. */
#include "sh/builtins/builtin.h"

typedef struct {
    const sh_call *call;
    unsigned on, off;
    sh_scope *scope; /* where new variables go */
    bool only_marks; /* export and readonly use whatever variable is visible */
} request;

typedef struct {
    sh_symbol *symbol;
    sh_word *subscript;
    const char *value;
    const sh_list_argument *list;
    bool appends;
} operand;

const sh_list_argument *sh_find_list_argument(const sh_command *command, const char *text) {
    const sh_list_argument *list = command->lists;
    while (list && list->text != text) list = list->next;
    return list;
}

const char *sh_describe_items(const char *assignment, const sh_item *item) {
    sh_text text = {0};
    sh_add(&text, assignment, strcspn(assignment, "(") + 1);
    for (; item; item = item->next) {
        if (item->key) sh_addf(&text, "[%s]=", sh_quote_single(item->key));
        sh_addf(&text, item->next ? "%s " : "%s", sh_quote_single(item->value));
    }
    sh_addc(&text, ')');
    return sh_string(&text);
}

static void copy_value(sh_variable *to, const sh_variable *from) {
    sh_clear(to);
    if (from->value.ptr) sh_store(to, from->value.ptr);
    if (!from->array) return;
    sh_list keys = sh_array_keys(from->array), values = sh_array_values(from->array);
    sh_array *array = sh_make_array(to, from->flags & SH_ARRAY);
    for (size_t i = 0; i < keys.count; i++)
        sh_array_set(array, (sh_key){strtoll(keys.items[i], NULL, 10), keys.items[i]}, values.items[i]);
}

sh_variable *sh_promote(sh_variable *variable) {
    sh_variable *lasting = variable->hidden ? variable->hidden : sh_bind(variable->symbol, NULL);
    copy_value(lasting, variable);
    lasting->flags |= variable->flags;
    sh_unbind(variable);
    return lasting;
}

static void print_variable(const request *r, const sh_variable *variable) {
    if (r->only_marks && sh.options[SH_POSIX])
        sh_printf("%s %s", r->call->builtin->name, variable->symbol->name);
    else
        sh_printf("declare -%s %s", variable->flags ? sh_attribute_letters(variable->flags) : "-",
                  variable->symbol->name);
    if (sh_is_set(variable)) sh_printf("=%s", sh_describe_value(variable));
    sh_put_line("");
}

static bool has_variable(sh_symbol *symbol) { return symbol->variable != NULL; }
static bool has_function(sh_symbol *symbol) { return symbol->function != NULL; }

static int list_variables(const request *r, bool only_local) {
    sh_list names = sh_names_where(has_variable);
    for (size_t i = 0; i < names.count; i++) {
        sh_symbol *symbol = sh_intern(names.items[i]);
        const sh_variable *variable = only_local ? sh_find_in(symbol, r->scope) : sh_find(symbol);
        unsigned others = r->on & ~(unsigned)SH_ARRAY;
        if (variable && (!others || (variable->flags & others)) &&
            (variable->flags & r->on & SH_ARRAY) == (r->on & SH_ARRAY))
            print_variable(r, variable);
    }
    return 0;
}

static void print_function(const sh_symbol *symbol, bool has_body, bool has_attributes) {
    if (has_body) sh_put_line(sh_print_function(symbol->name, symbol->function->body));
    if (has_attributes && (!has_body || symbol->function->flags))
        sh_printf("declare -f%s %s\n", sh_attribute_letters(symbol->function->flags), symbol->name);
}

static int list_functions(unsigned wanted, bool has_bodies, bool has_attributes) {
    sh_list names = sh_names_where(has_function);
    for (size_t i = 0; i < names.count; i++) {
        const sh_symbol *symbol = sh_intern(names.items[i]);
        if (!wanted || (symbol->function->flags & wanted)) print_function(symbol, has_bodies, has_attributes);
    }
    return 0;
}

void sh_print_functions(void) { list_functions(0, true, false); }

static int declare_function(const request *r, const char *name) {
    sh_symbol *symbol = sh_intern(name);
    sh_function *function = symbol->function;
    if (!function && r->only_marks) return sh_fail("%s: not a function", name);
    if (!function && strchr(name, '=')) return sh_fail("cannot use `-f' to make functions");
    if (!function) return sh_has(r->call, 'p') ? sh_fail("%s: not found", name) : 1;
    if (r->off & function->flags & SH_READONLY) return sh_fail("%s: readonly function", name);
    sh_add_flags(&function->flags, symbol, r->on & (SH_READONLY | SH_EXPORTED | SH_TRACED));
    function->flags &= ~r->off;
    if (r->on || r->off) return 0;
    if (!sh_has(r->call, 'F') || sh_has(r->call, 'p'))
        print_function(symbol, !sh_has(r->call, 'F'), sh_has(r->call, 'p'));
    else if (sh.options[SH_EXTDEBUG])
        sh_printf("%s %d %s\n", name, function->line, function->source);
    else
        sh_put_line(name);
    return 0;
}

static bool split_operand(operand *out, const sh_call *call, const char *text) {
    const char *end = text + sh_name_length(text);
    if (*end == '[' && (end = sh_skip_brackets(end)) == NULL) return false;
    *out = (operand){.list = sh_find_list_argument(call->command, text), .appends = *end == '+'};
    if (*end && end[out->appends] != '=') return false;
    if (*end) out->value = end + out->appends + 1;
    return sh_parse_reference(&out->symbol, &out->subscript, *end ? sh_slice(text, (size_t)(end - text)) : text);
}

static sh_variable *make_local(const request *r, sh_symbol *symbol) {
    sh_variable *outer = symbol->variable;
    if (outer && outer->scope && outer->scope->level > r->scope->level && outer->scope != r->call->command->scope)
        return outer;
    if (outer && !outer->scope && (outer->flags & SH_READONLY))
        return sh_fail("%s: readonly variable", symbol->name), NULL;
    sh_variable *variable = sh_bind(symbol, r->scope);
    if (!outer) return variable;
    bool inherits = sh.options[SH_LOCALVAR_INHERIT] || sh_has(r->call, 'I');
    variable->flags = outer->flags & (inherits ? ~(unsigned)(SH_NAMEREF | SH_READONLY) : SH_EXPORTED);
    bool is_temporary = outer->scope && outer->scope->is_temporary;
    if (inherits || is_temporary) copy_value(variable, outer);
    /* An assignment before the function's call was already its own. */
    if (is_temporary && outer->scope == r->scope->outer) sh_unbind(outer);
    if (symbol->is_watched) sh_variable_changed(symbol);
    return variable;
}

static bool find_place(sh_place *place, const request *r, const operand *o) {
    sh_variable *variable = r->only_marks ? sh_find(o->symbol) : sh_find_in(o->symbol, r->scope);
    *place = (sh_place){o->symbol, variable, o->subscript};
    if (variable && (variable->flags & SH_NAMEREF) && !((r->on | r->off) & SH_NAMEREF) &&
        (sh_gives_up() || !sh_follow(place, o->symbol, o->subscript)))
        return false;
    if (!place->variable && r->only_marks && !r->on && !o->value) return true;
    if (!place->variable)
        place->variable = r->scope && !variable ? make_local(r, o->symbol) : sh_bind(place->symbol, NULL);
    sh_variable *visible = place->symbol->variable;
    if (visible && visible->scope && visible->scope == r->call->command->scope && !r->scope)
        place->variable = r->on & (SH_EXPORTED | SH_READONLY) ? sh_promote(visible) : visible;
    return place->variable != NULL;
}

static int check_reference(const request *r, const operand *o, const sh_variable *variable) {
    const char *target = o->value ? o->value : variable ? variable->value.ptr : NULL;
    sh_symbol *symbol = NULL;
    sh_word *subscript;
    if (o->subscript || o->list || (variable && (variable->flags & SH_ARRAY)))
        return sh_fail("%s: reference variable cannot be an array", o->symbol->name);
    if (target && !*target) return sh_bad_name(target);
    if (target && !o->appends && !sh_parse_reference(&symbol, &subscript, target))
        return sh_fail("`%s': invalid variable name for name reference", target);
    if (symbol == o->symbol && !r->scope)
        return sh_fail("%s: nameref variable self references not allowed", symbol->name);
    if (symbol == o->symbol) sh_fail("warning: %s: circular name reference", symbol->name);
    return 0;
}

static void forget_other_kind(sh_variable *variable, const request *r) {
    bool is_old = variable->run != sh.run && !variable->symbol->is_constant;
    if (is_old && (r->on & SH_ARRAY) && (variable->flags & SH_ARRAY & ~r->on)) {
        sh_clear(variable);
        variable->flags = 0;
    }
    variable->run = sh.run;
}

static int check_change(const request *r, const operand *o, const sh_variable *variable) {
    const char *name = variable->symbol->name;
    if ((variable->flags & SH_READONLY) && (o->value || (r->off & SH_READONLY)))
        return r->only_marks ? sh_fail_special(sh_error("%s: readonly variable", name))
                             : sh_fail("%s: readonly variable", name);
    if (r->off & variable->flags & SH_ARRAY) return sh_fail("%s: cannot destroy array variables in this way", name);
    if ((r->on & SH_ASSOCIATIVE) && (variable->flags & SH_INDEXED))
        return sh_fail("%s: cannot convert indexed to associative array", name);
    if ((r->on & SH_INDEXED) && (variable->flags & SH_ASSOCIATIVE))
        return sh_fail("%s: cannot convert associative to indexed array", name);
    return 0;
}

static bool assign_operand(sh_place *place, const request *r, const operand *o) {
    unsigned flags = place->variable->flags;
    if (o->list) return sh_assign_items(place, o->list->items, o->appends);
    bool is_list = ((r->only_marks ? r->on : flags) & SH_ARRAY) && !o->subscript && *o->value == '(' &&
                   o->value[strlen(o->value) - 1] == ')';
    if (!is_list) return (!place->subscript || sh_place_select(place)) && sh_place_set(place, o->value, o->appends);
    sh_word *words;
    if (!sh_parse_items(&words, o->value)) return !sh_error("%s", sh_syntax.message);
    const sh_item *items = sh_expand_items(words, flags & SH_ASSOCIATIVE);
    return !sh.unwind && sh_assign_items(place, items, o->appends);
}

static void apply_attributes(sh_variable *variable, const request *r, const operand *o) {
    unsigned on = r->on & ~(unsigned)SH_READONLY;
    if (r->only_marks && !o->value) on &= ~(unsigned)SH_ARRAY;
    if (o->subscript && !((variable->flags | on) & SH_ARRAY)) on |= SH_INDEXED;
    if (on & SH_CASED) variable->flags &= ~(unsigned)SH_CASED;
    sh_add_attributes(variable, on);
    variable->flags &= ~r->off;
    if ((variable->flags & SH_ARRAY) && variable->value.ptr) sh_make_array(variable, 0);
}

static int declare_variable(const request *r, const char *text) {
    operand o;
    sh_place place;
    if (!split_operand(&o, r->call, text)) return sh_bad_name(text);
    if (o.subscript && r->only_marks) return sh_bad_name(sh_slice(text, strcspn(text, "=")));
    if ((r->on & SH_NAMEREF) && check_reference(r, &o, sh_find_in(o.symbol, r->scope))) return 1;
    if (r->only_marks && o.value && !o.list && sh.options[SH_XTRACE])
        sh_trace(sh_format("%.*s%s", (int)(o.value - text), text, *o.value ? sh_quote_for_trace(o.value) : ""));
    if (!find_place(&place, r, &o)) return 1;
    if (!place.variable) return 0;
    forget_other_kind(place.variable, r);
    if (check_change(r, &o, place.variable)) return o.list ? sh_abandon(1) : 1;
    apply_attributes(place.variable, r, &o);
    if (o.value && !assign_operand(&place, r, &o)) return 1;
    sh_add_attributes(place.variable, r->on & SH_READONLY);
    place.variable->flags &= ~r->off;
    return 0;
}

static int show_variable(const request *r, const char *name) {
    const sh_variable *variable =
        *r->call->builtin->name == 'l' ? sh_find_in(sh_intern(name), r->scope) : sh_find(sh_intern(name));
    if (!variable) return sh_fail("%s: not found", name);
    print_variable(r, variable);
    return 0;
}

static int save_options(sh_scope *scope) {
    if (!scope->saved_options)
        scope->saved_options = memcpy(sh_resize(NULL, sizeof sh.options), sh.options, sizeof sh.options);
    return 0;
}

static int serve(const request *r) {
    const sh_call *call = r->call;
    bool is_function = sh_has(call, 'f') || sh_has(call, 'F');
    int status = 0;
    if (!call->count && is_function) return list_functions(r->on, !sh_has(call, 'F'), true);
    if (!call->count) return list_variables(r, *call->builtin->name == 'l');
    for (char **arg = call->args; *arg && !sh.unwind; arg++) {
        if (is_function)
            status |= declare_function(r, *arg);
        else if (sh_has(call, 'p') && !r->only_marks)
            status |= show_variable(r, *arg);
        else
            status |= r->scope && sh_equal(*arg, "-") ? save_options(r->scope) : declare_variable(r, *arg);
    }
    return status;
}

static int run_declare(sh_call *call) {
    request r = {call, .scope = sh_has(call, 'g') ? NULL : sh_function_scope()};
    bool is_local = *call->builtin->name == 'l';
    if ((!r.scope || r.scope == sh.rehearsal_scope || sh_has(call, 'f') || sh_has(call, 'F')) && sh_gives_up())
        return 1;
    if (is_local && !sh_function_scope()) return sh_fail("can only be used in a function");
    if (!is_local && !call->count && !call->on)
        return sh_run_builtin(sh_intern("set")->builtin, &(sh_command){{(char *[]){"set", NULL}, 1}});
    for (int i = 0; SH_ATTRIBUTE_LETTERS[i]; i++) {
        r.on |= (unsigned)sh_has(call, SH_ATTRIBUTE_LETTERS[i]) << i;
        r.off |= (unsigned)sh_has_plus(call, SH_ATTRIBUTE_LETTERS[i]) << i;
    }
    if (r.on & SH_ASSOCIATIVE) r.on &= ~(unsigned)SH_INDEXED;
    if (__builtin_popcount(r.on & SH_CASED) > 1) r.off |= SH_CASED;
    return serve(&r);
}

static int run_marker(sh_call *call) {
    request r = {call, .only_marks = true};
    *(sh_has(call, 'n') && call->count ? &r.off : &r.on) = *call->builtin->name == 'e' ? SH_EXPORTED : SH_READONLY;
    r.off &= SH_EXPORTED;
    if (sh_has(call, 'a') || sh_has(call, 'A')) r.on |= sh_has(call, 'A') ? SH_ASSOCIATIVE : SH_INDEXED;
    return serve(&r);
}

static int unset_function(sh_symbol *symbol) {
    if (symbol->function && (symbol->function->flags & SH_READONLY))
        return sh_fail("%s: cannot unset: readonly function", symbol->name);
    sh_undefine_function(symbol);
    return 0;
}

/* A function's own variable stays local. One of its callers' goes, and shows what it hid. */
static int unset_whole(sh_variable *variable) {
    sh_scope *scope = variable->scope;
    if (!scope || scope->is_temporary || (scope != sh_function_scope() && !sh.options[SH_LOCALVAR_UNSET])) {
        sh_unbind(variable);
        return 0;
    }
    sh_clear(variable);
    variable->flags = 0;
    if (variable->symbol->is_watched) sh_variable_changed(variable->symbol);
    return 0;
}

static int unset_element(sh_place *place) {
    sh_variable *variable = place->variable;
    if (!sh_place_select(place)) return 1;
    if (place->is_out_of_range) return sh_fail("[%s]: bad array subscript", place->subscript->text);
    if (!(variable->flags & SH_ARRAY))
        return place->key.index || place->all ? sh_fail("%s: not an array variable", place->symbol->name)
                                              : unset_whole(variable);
    if (place->all && (variable->flags & SH_INDEXED)) return !sh_place_reset_array(place);
    sh_array_remove(variable->array, place->key);
    return 0;
}

static int unset_one(const sh_call *call, const char *text) {
    sh_place place = {0};
    if (sh_has(call, 'f')) return unset_function(sh_intern(text));
    if (!sh_parse_reference(&place.symbol, &place.subscript, text))
        return sh_has(call, 'v') ? sh_bad_name(text) : unset_function(sh_intern(text));
    place.variable = place.symbol->variable;
    if (!place.variable) return call->on || place.subscript ? 0 : unset_function(place.symbol);
    if (sh_has(call, 'n') && !(place.variable->flags & SH_NAMEREF)) return 0;
    if ((!sh_has(call, 'n') && !sh_follow(&place, place.symbol, place.subscript)) || !place.variable) return 0;
    if (place.variable->flags & SH_READONLY) return sh_fail("%s: cannot unset: readonly variable", place.symbol->name);
    return place.subscript ? unset_element(&place) : unset_whole(place.variable);
}

static int run_unset(sh_call *call) {
    int status = 0;
    if (sh_has(call, 'f') && sh_has(call, 'v')) return sh_fail("cannot simultaneously unset a function and a variable");
    while (call->count && !sh.unwind) status |= unset_one(call, sh_shift(call));
    return status;
}

#define ATTRIBUTES "+aAcfFgiIlnprtux"

const sh_builtin sh_declare_builtins[] = {
    {"declare", run_declare, ATTRIBUTES,
     "declare [-aAfFgiIlnrtux] [name[=value] ...] or declare -p [-aAfFilnrtux] [name ...]",
     "Set or show variables and their attributes."},
    {"typeset", run_declare, ATTRIBUTES,
     "typeset [-aAfFgiIlnrtux] name[=value] ... or typeset -p [-aAfFilnrtux] [name ...]", "The same as declare."},
    {"local", run_declare, ATTRIBUTES, "local [option] name[=value] ...",
     "Declare variables that last until the function returns.", SH_HAS_NO_EFFECT},
    {"export", run_marker, "aAfnp", "export [-fn] [name[=value] ...] or export -p",
     "Pass variables or functions to programs.", SH_SPECIAL},
    {"readonly", run_marker, "aAfnp", "readonly [-aAf] [name[=value] ...] or readonly -p",
     "Keep variables or functions from changing.", SH_SPECIAL},
    {"unset", run_unset, "fnv", "unset [-f] [-v] [-n] [name ...]", "Remove variables, elements or functions.",
     SH_SPECIAL},
    {0},
};
