#include "sh/expand/expand.h"

enum { KEPT_SLACK = 256 };

sh_scope *sh_current_scope;

static int level_of(const sh_scope *scope) { return scope ? scope->level : 0; }

void sh_scope_push(sh_scope *scope, bool is_temporary) {
    *scope = (sh_scope){sh_current_scope, .level = level_of(sh_current_scope) + 1, .is_temporary = is_temporary};
    sh_current_scope = scope;
}

void sh_scope_pop(void) {
    sh_scope *scope = sh_current_scope;
    for (sh_variable *variable = scope->variables, *next; variable; variable = next) {
        next = variable->sibling;
        if (variable->symbol) sh_unbind(variable);
        free(variable);
    }
    if (scope->saved_options) memcpy(sh.options, scope->saved_options, SH_XTRACE + 1);
    free(scope->saved_options);
    sh_current_scope = scope->outer;
}

void sh_scope_hide(bool hides) {
    for (sh_variable *variable = sh_current_scope->variables; variable; variable = variable->sibling) {
        if (!variable->symbol) continue;
        if (!hides) variable->hidden = variable->symbol->variable;
        variable->symbol->variable = hides ? variable->hidden : variable;
    }
}

sh_scope *sh_function_scope(void) {
    sh_scope *scope = sh_current_scope;
    while (scope && scope->is_temporary) scope = scope->outer;
    return scope;
}

sh_variable *sh_find_in(const sh_symbol *symbol, const sh_scope *scope) {
    sh_variable *variable = sh_find(symbol);
    while (variable && level_of(variable->scope) > level_of(scope)) variable = variable->hidden;
    return variable && variable->scope == scope ? variable : NULL;
}

sh_variable *sh_bind(sh_symbol *symbol, sh_scope *scope) {
    sh_variable **link = &symbol->variable;
    while (*link && level_of((*link)->scope) > level_of(scope)) link = &(*link)->hidden;
    if (*link && (*link)->scope == scope) return *link;
    sh_variable *variable = sh_resize(NULL, sizeof *variable);
    *variable =
        (sh_variable){symbol, *link, scope ? scope->variables : NULL, scope, .run = sh.run, .value.is_owned = true};
    if (scope) scope->variables = variable;
    return *link = variable;
}

void sh_clear(sh_variable *variable) {
    free(variable->value.ptr);
    sh_array_free(variable->array);
    variable->value = (sh_text){.is_owned = true};
    variable->array = NULL;
}

void sh_unbind(sh_variable *variable) {
    sh_symbol *symbol = variable->symbol;
    sh_variable **link = &symbol->variable;
    while (*link != variable) link = &(*link)->hidden;
    *link = variable->hidden;
    sh_clear(variable);
    variable->symbol = NULL;
    if (!variable->scope) free(variable);
    if (symbol->is_watched) sh_variable_changed(symbol);
}

void sh_store(sh_variable *variable, const char *value) {
    sh_text *text = &variable->value;
    size_t len = strlen(value);
    if (len < text->capacity && text->capacity <= len * 2 + KEPT_SLACK) {
        memmove(text->ptr, value, len + 1);
        text->len = len;
        return;
    }
    char *old = text->ptr;
    *text = (sh_text){.is_owned = true};
    sh_add(text, value, len);
    sh_string(text);
    free(old);
}

sh_array *sh_make_array(sh_variable *variable, unsigned kind) {
    if (!(variable->flags & SH_ARRAY)) variable->flags = (variable->flags & ~(unsigned)SH_NAMEREF) | kind;
    if (variable->array) return variable->array;
    sh_array *array = sh_array_new(variable->flags & SH_ASSOCIATIVE);
    if (variable->value.ptr) sh_array_set(array, (sh_key){0}, variable->value.ptr);
    sh_clear(variable);
    return variable->array = array;
}

bool sh_parse_reference(sh_symbol **symbol, sh_word **subscript, const char *text) {
    size_t len = sh_name_length(text), whole = len + strlen(text + len);
    *subscript = NULL;
    if (!len || (whole > len && (text[len] != '[' || text[whole - 1] != ']' || whole == len + 2))) return false;
    *symbol = sh_intern_slice(text, len);
    if (whole == len) return true;
    /* A key such as it's has already been expanded, and cannot be read again. */
    bool is_readable = sh_skip_brackets(text + len) == text + whole;
    bool is_key = (*symbol)->variable && ((*symbol)->variable->flags & (SH_ASSOCIATIVE | SH_NAMEREF));
    *subscript = sh_word_new(&sh_scratch, text + len + 1, whole - len - 2, SH_AS_KEY);
    if (!is_readable || sh.options[SH_ASSOC_EXPAND_ONCE]) (*subscript)->is_plain = true;
    return is_readable || is_key;
}

bool sh_follow(sh_place *out, sh_symbol *symbol, sh_word *subscript) {
    *out = (sh_place){symbol, sh_find(symbol), subscript};
    for (int depth = 0; out->variable && (out->variable->flags & SH_NAMEREF); depth++) {
        const sh_variable *reference = out->variable;
        sh_word *element;
        if (!reference->value.len || !sh_parse_reference(&out->symbol, &element, reference->value.ptr)) break;
        if (element && out->subscript) return !sh_error("`%s': not a valid identifier", reference->value.ptr);
        if (element) out->subscript = element;
        bool is_circular = out->symbol == reference->symbol || depth == SH_LONGEST_REFERENCE_CHAIN;
        out->variable = is_circular ? sh_find_in(out->symbol, NULL) : sh_find(out->symbol);
        if (!is_circular) continue;
        sh_error("warning: %s: circular name reference", symbol->name);
        return depth < SH_LONGEST_REFERENCE_CHAIN && reference->scope;
    }
    return true;
}

static bool evaluate_index(sh_place *place) {
    if (!sh_evaluate_word(&place->key.index, place->subscript)) return !sh_unwind(SH_DISCARD, 1);
    if (place->key.index >= 0) return true;
    if (place->variable) place->key.index += sh_array_end(place->variable->array);
    place->is_out_of_range = place->key.index < 0;
    return true;
}

bool sh_place_select(sh_place *place) {
    const char *text = place->subscript->text;
    if ((*text == '@' || *text == '*') && !text[1]) {
        place->all = *text;
        place->key.name = text;
        return true;
    }
    if (!place->variable || !(place->variable->flags & SH_ASSOCIATIVE)) return evaluate_index(place);
    place->key.name = sh_expand_string(place->subscript);
    place->is_out_of_range = !*place->key.name;
    return !sh.unwind;
}

const char *sh_place_get(const sh_place *place) {
    const sh_variable *variable = place->variable;
    if (!variable || place->is_out_of_range) return NULL;
    if (variable->array) return sh_array_get(variable->array, place->key);
    return place->key.index ? NULL : variable->value.ptr;
}

/* A rehearsal writes to a copy of any variable that is older than it. */
static bool shield(sh_place *place) {
    const sh_variable *outer = place->variable;
    sh_scope *scope = sh.rehearsal_scope;
    if (scope && outer && level_of(outer->scope) >= scope->level) return true;
    if (!scope || (outer && (outer->array || outer->refresh || outer != place->symbol->variable)))
        return !sh_gives_up();
    place->variable = sh_bind(place->symbol, scope);
    if (outer) place->variable->flags = outer->flags;
    if (outer && outer->value.ptr) sh_store(place->variable, outer->value.ptr);
    return true;
}

bool sh_place_open(sh_place *place) {
    if (sh.is_rehearsing && !shield(place)) return false;
    if (!place->variable) place->variable = sh_bind(place->symbol, NULL);
    return !(place->variable->flags & SH_READONLY) || !sh_error("%s: readonly variable", place->symbol->name);
}

bool sh_place_reset_array(sh_place *place) {
    if (!sh_place_open(place)) return false;
    sh_clear(place->variable);
    sh_make_array(place->variable, SH_INDEXED);
    return true;
}

static const char *in_declared_case(unsigned flags, const char *value) {
    if (flags & SH_UPPERCASE) return sh_text_in_case(value, SH_UPPER);
    value = sh_text_in_case(value, SH_LOWER);
    if (flags & SH_LOWERCASE || !*value) return value;
    size_t size = sh_char_size(value);
    return sh_format("%s%s", sh_text_in_case(sh_slice(value, size), SH_UPPER), value + size);
}

static const char *converted(const sh_place *place, const char *value, bool appends) {
    unsigned flags = place->variable->flags;
    const char *old = appends ? sh_place_get(place) : NULL;
    if (flags & SH_INTEGER) {
        int64_t before = 0, number;
        if ((!old || sh_evaluate(&before, old)) && sh_evaluate(&number, value))
            return sh_decimal((int64_t)((uint64_t)before + (uint64_t)number));
        sh_unwind(SH_DISCARD, 1);
        return NULL;
    }
    if (old) value = sh_join((char *[]){(char *)old, (char *)value}, 2, "");
    return flags & SH_CASED ? in_declared_case(flags, value) : value;
}

static bool is_valid_target(const sh_place *place, const char *value) {
    sh_symbol *symbol;
    sh_word *subscript;
    unsigned flags = place->variable ? place->variable->flags : 0;
    if (place->subscript && (place->is_out_of_range || (place->all && !(flags & SH_ASSOCIATIVE))))
        return !sh_error("%s[%s]: bad array subscript", place->symbol->name, place->subscript->text);
    return !(flags & SH_NAMEREF) || place->subscript || sh_parse_reference(&symbol, &subscript, value) ||
           !sh_fail("`%s': not a valid identifier", value);
}

bool sh_place_set(sh_place *place, const char *value, bool appends) {
    if (!is_valid_target(place, value) || !sh_place_open(place)) return false;
    sh_variable *variable = place->variable;
    bool is_element = place->subscript || (variable->flags & SH_ARRAY),
         is_converted = variable->flags & (SH_INTEGER | SH_CASED);
    if (appends && !is_element && !is_converted) {
        sh_adds(&variable->value, value);
        sh_string(&variable->value);
    } else if ((appends || is_converted) && (value = converted(place, value, appends)) == NULL) {
        return false;
    } else if (is_element) {
        sh_array_set(sh_make_array(variable, SH_INDEXED), place->key, value);
    } else {
        sh_store(variable, value);
    }
    if (sh.options[SH_ALLEXPORT] && !is_element) sh_add_attributes(variable, SH_EXPORTED);
    if (place->symbol->is_watched) sh_variable_changed(place->symbol);
    return true;
}

const char *sh_get_symbol(sh_symbol *symbol) {
    sh_variable *variable = sh_find(symbol);
    sh_place place;
    if (!variable || !(variable->flags & SH_NAMEREF)) return sh_value_of(variable);
    return sh_locate(&place, symbol, NULL) ? sh_place_get(&place) : NULL;
}

bool sh_set(const char *name, const char *value) {
    sh_symbol *symbol;
    sh_word *subscript;
    sh_place place;
    if (!sh_parse_reference(&symbol, &subscript, name)) return !sh_fail("`%s': not a valid identifier", name);
    return sh_locate(&place, symbol, subscript) && sh_place_set(&place, value, false);
}

bool sh_set_list(const char *name, sh_list items) {
    sh_place place;
    if (!sh_follow(&place, sh_intern(name), NULL) || !sh_place_reset_array(&place)) return false;
    for (; place.key.index < items.count; place.key.index++)
        if (!sh_place_set(&place, items.items[place.key.index], false)) return false;
    return true;
}

void sh_unset(const char *name) {
    sh_variable *variable = sh_intern(name)->variable;
    if (variable && !(variable->flags & SH_READONLY)) sh_unbind(variable);
}

bool sh_reference_is_set(const char *text) {
    sh_symbol *symbol;
    sh_word *subscript;
    sh_place place;
    int64_t position;
    if (sh_parse_integer(&position, text)) return (uint64_t)position <= sh.arguments.count;
    if (!sh_parse_reference(&symbol, &subscript, text) || !sh_locate(&place, symbol, subscript)) return false;
    const sh_array *array = place.variable ? place.variable->array : NULL;
    return place.all && array && !array->buckets ? array->count > 0 : sh_place_get(&place) != NULL;
}

const char *sh_ifs(void) {
    static sh_symbol *symbol;
    if (!symbol) symbol = sh_intern("IFS");
    const char *value = sh_get_symbol(symbol);
    return value ? value : " \t\n";
}

char *sh_attribute_letters(unsigned flags) {
    sh_text letters = {0};
    for (int i = 0; SH_ATTRIBUTE_LETTERS[i]; i++)
        if (flags & 1U << i) sh_addc(&letters, SH_ATTRIBUTE_LETTERS[i]);
    return sh_string(&letters);
}

static const char *describe_elements(const sh_array *array, const char *before, const char *between) {
    sh_list keys = sh_array_keys(array), values = sh_array_values(array);
    sh_text text = {0};
    for (size_t i = 0; i < keys.count; i++) {
        const char *key = keys.items[i];
        if (sh_needs_quotes(key) || sh_has_unprintable(key) || sh_equal(key, "@")) key = sh_quote_double(key);
        sh_addf(&text, "%s%s%s%s", before, key, between, sh_quote_double(values.items[i]));
        if (array->buckets || i + 1 < keys.count) sh_addc(&text, ' ');
    }
    return sh_string(&text);
}

const char *sh_describe_value(const sh_variable *variable) {
    return variable->array ? sh_format("(%s)", describe_elements(variable->array, "[", "]="))
                           : sh_quote_double(variable->value.ptr);
}

const char *sh_describe_pairs(const sh_variable *variable) { return describe_elements(variable->array, "", " "); }
