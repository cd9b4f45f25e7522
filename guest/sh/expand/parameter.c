/* $name and ${...}. */
#include "sh/expand/expander.h"

/* What a parameter refers to. Its value is fetched only after the operands are expanded, which may change it. */
typedef struct {
    const sh_parameter *name;
    sh_place place;
    char all;
} target;

static const char *label_of(const sh_parameter *name) {
    if (name->subscript) return sh_format("%s[%s]", name->symbol->name, name->subscript->text);
    if (name->symbol) return name->symbol->name;
    return name->special ? sh_slice(&name->special, 1) : sh_decimal(name->position);
}

void sh_fail_unset(const char *name, const char *message) {
    sh_error("%s: %s", name, message);
    if (sh.is_interactive)
        sh_abandon(1);
    else
        sh_unwind(SH_EXIT, sh_fatal_status());
}

static void note_unset(const sh_part *part, const target *t) {
    const sh_parameter *name = part->parameter;
    if (!sh.options[SH_NOUNSET]) return;
    const char *prefix = !t->name->symbol && part->text[1] != '{' ? "$" : "";
    sh_fail_unset(sh_format("%s%s", name->is_indirect ? "!" : prefix, label_of(name)), "unbound variable");
}

static bool locate(target *t, const sh_parameter *name) {
    *t = (target){name};
    if (!name->symbol) {
        if (name->special == '@' || name->special == '*') t->all = name->special;
        return true;
    }
    if (!sh_locate(&t->place, name->symbol, name->subscript)) t->place = (sh_place){name->symbol};
    if (t->place.is_out_of_range) sh_error("%s: bad array subscript", t->place.symbol->name);
    t->all = t->place.all;
    return !sh.unwind;
}

static const char *scalar_of(const target *t) {
    if (t->name->symbol) return sh_place_get(&t->place);
    switch (t->name->special) {
    case '#': return sh_decimal(sh.arguments.count);
    case '?': return sh_decimal(sh.status);
    case '-': return sh_option_letters();
    case '$': return sh_decimal(sh.pid);
    case '!': return sh.last_job_pid ? sh_decimal(sh.last_job_pid) : NULL;
    default:
        if (!t->name->position) return sh.name;
        return t->name->position <= sh.arguments.count ? sh.arguments.items[t->name->position - 1] : NULL;
    }
}

static sh_list list_of(const target *t) {
    const sh_variable *variable = t->place.variable;
    sh_list list = {0};
    if (!t->name->symbol) return (sh_list){sh.arguments.items, sh.arguments.count};
    if (variable && variable->array) return sh_array_values(variable->array);
    if (variable && variable->value.ptr) sh_push(&list, variable->value.ptr);
    return list;
}

static const char *joined_value(const target *t) {
    if (!t->all) return scalar_of(t);
    sh_list items = list_of(t);
    return items.count ? sh_join(items.items, items.count, " ") : NULL;
}

static bool follow_indirection(target *t) {
    const char *text = joined_value(t);
    if (!text && t->name->symbol && !t->place.variable)
        return !sh_abandon(sh_error("%s: invalid indirect expansion", label_of(t->name)));
    sh_parameter *name = SH_NEW(&sh_scratch, sh_parameter);
    const char *end = text && *text ? sh_parse_parameter_name(name, &sh_scratch, text) : NULL;
    if (!text)
        name->position = INT64_MAX;
    else if (!end || *end)
        return !sh_abandon(sh_error("%s: invalid variable name", text));
    return locate(t, name);
}

static void emit_value(sh_expander *x, const sh_part *part, const target *t) {
    const char *value = t->all ? NULL : scalar_of(t);
    if (t->all)
        sh_emit_list(x, list_of(t), t->all, part->is_quoted);
    else if (value)
        sh_emit(x, value, part->is_quoted);
    else
        note_unset(part, t);
}

static void emit_length(sh_expander *x, const sh_part *part, const target *t) {
    const sh_variable *variable = t->place.variable;
    const char *value = t->all ? NULL : scalar_of(t);
    size_t len = value ? sh_char_count(value) : 0;
    if (t->all) len = variable && variable->array ? variable->array->count : list_of(t).count;
    if (t->place.is_out_of_range && sh_is_set(variable)) sh_abandon(1);
    if (t->name->subscript && !sh_is_set(variable) && sh.options[SH_NOUNSET])
        sh_fail_unset(t->name->symbol->name, "unbound variable");
    if (!t->name->subscript && !value && !t->all) note_unset(part, t);
    sh_emit(x, sh_decimal(len), part->is_quoted);
}

static void emit_names(sh_expander *x, const sh_part *part) {
    const char *prefix = label_of(part->parameter);
    sh_list names = {0};
    for (sh_symbol *symbol = sh_newest_symbol; symbol; symbol = symbol->older)
        if (sh_starts_with(symbol->name, prefix) && sh_is_set(sh_find(symbol))) sh_push(&names, symbol->name);
    sh_sort(names.items, names.count);
    if (part->parameter->variant == '*')
        sh_emit(x, sh_join(names.items, names.count, sh_list_separator()), part->is_quoted);
    else
        sh_emit_list(x, names, '@', part->is_quoted);
}

static void emit_keys(sh_expander *x, const sh_part *part, const target *t) {
    const sh_variable *variable = t->place.variable;
    sh_list keys = sh_array_keys(variable ? variable->array : NULL);
    if (variable && variable->value.ptr) sh_push(&keys, "0");
    if (t->all == '*' && !part->is_quoted && x->goal == SH_TO_FIELDS && !*sh_ifs())
        sh_emit(x, sh_join(keys.items, keys.count, " "), false);
    else
        sh_emit_list(x, keys, t->all, part->is_quoted);
}

static bool is_missing(const sh_expander *x, const sh_part *part, const target *t) {
    bool minds_empty = part->parameter->is_doubled;
    if (!t->all) {
        const char *value = scalar_of(t);
        return !value || (minds_empty && !*value);
    }
    sh_list items = list_of(t);
    bool is_joined = t->all == '*' && (part->is_quoted || x->goal != SH_TO_FIELDS);
    return !items.count || (minds_empty && !*sh_join(items.items, items.count, is_joined ? sh_list_separator() : " "));
}

static void assign_default(sh_expander *x, const sh_part *part, target *t) {
    if (!t->name->symbol) {
        sh_abandon(sh_error("$%s: cannot assign in this way", label_of(t->name)));
        return;
    }
    const char *value = sh_expand_string(part->parameter->first);
    if (!t->place.variable) t->place.variable = t->place.symbol->variable;
    if (!sh.unwind && sh_place_set(&t->place, value, false))
        emit_value(x, part, t);
    else
        sh_abandon(1);
}

static void emit_tested(sh_expander *x, const sh_part *part, target *t) {
    const sh_parameter *parameter = part->parameter;
    bool is_absent = is_missing(x, part, t);
    if (parameter->op == SH_OP_ALTERNATIVE) {
        if (!is_absent)
            sh_emit_operand(x, parameter->first);
        else if (t->all == '@' && !list_of(t).count)
            x->has_empty_list = true;
    } else if (!is_absent) {
        emit_value(x, part, t);
    } else if (parameter->op == SH_OP_DEFAULT) {
        sh_emit_operand(x, parameter->first);
    } else if (parameter->op == SH_OP_ASSIGN) {
        assign_default(x, part, t);
    } else {
        const char *usual = parameter->is_doubled ? "parameter null or not set" : "parameter not set";
        const char *message = *parameter->first->text ? sh_expand_string(parameter->first) : usual;
        if (!sh.unwind) sh_fail_unset(label_of(t->name), message);
    }
}

static void fail_length(const sh_part *part) {
    sh_abandon(sh_error("%s: substring expression < 0", part->parameter->second->text));
}

static const char *slice_text(const sh_part *part, const char *value, int64_t offset, int64_t count) {
    if (offset < 0 && (offset += sh_char_count(value)) < 0) return "";
    const char *start = sh_skip_chars(value, (uint64_t)offset);
    if (count >= 0) return sh_slice(start, (size_t)(sh_skip_chars(start, (uint64_t)count) - start));
    if (!*start && offset > sh_char_count(value)) return "";
    count += sh_char_count(start);
    if (count >= 0) return slice_text(part, start, 0, count);
    fail_length(part);
    return "";
}

static sh_list slice_list(const sh_part *part, const target *t, int64_t offset, int64_t count) {
    const sh_array *array = t->place.variable ? t->place.variable->array : NULL;
    bool is_indexed = array && !array->buckets;
    sh_list items = is_indexed ? (sh_list){.count = array->count} : list_of(t), slice = {0};
    int64_t end = is_indexed ? sh_array_end(array) : items.count + 1;
    if ((offset < 0 && (offset += end) < 0) || offset > end - is_indexed) return slice;
    if (count < 0) fail_length(part);
    if (!t->name->symbol && !offset && count > 0) sh_push(&slice, sh.name);
    size_t at = is_indexed ? sh_array_position(array, offset) : (size_t)(offset - (offset > 0));
    for (; at < items.count && slice.count < count; at++)
        sh_push(&slice, is_indexed ? array->elements[at].value : items.items[at]);
    return slice;
}

static void emit_slice(sh_expander *x, const sh_part *part, const target *t) {
    const sh_parameter *parameter = part->parameter;
    const char *builtin = sh.builtin;
    int64_t offset, count = INT64_MAX;
    bool is_list = t->all && !(t->place.variable && t->place.variable->value.ptr);
    if (!is_list && !scalar_of(t)) {
        note_unset(part, t);
        return;
    }
    sh.builtin = t->name->symbol ? t->name->symbol->name : label_of(t->name);
    bool is_valid = sh_evaluate_word(&offset, parameter->first) &&
                    (!parameter->second || sh_evaluate_word(&count, parameter->second));
    sh.builtin = builtin;
    if (!is_valid)
        sh_unwind(SH_DISCARD, 1);
    else if (is_list)
        sh_emit_list(x, slice_list(part, t, offset, count), t->all, part->is_quoted);
    else
        sh_emit(x, slice_text(part, scalar_of(t), offset, count), part->is_quoted);
}

static void emit_edited(sh_expander *x, const sh_part *part, const target *t) {
    if (!t->all && !scalar_of(t)) {
        note_unset(part, t);
        return;
    }
    sh_edit edit = sh_edit_prepare(part->parameter);
    if (!t->all) {
        sh_emit(x, sh_edit_apply(&edit, scalar_of(t)), part->is_quoted);
        return;
    }
    sh_list items = list_of(t), edited = {0};
    for (size_t i = 0; i < items.count; i++) sh_push(&edited, sh_edit_apply(&edit, items.items[i]));
    sh_emit_list(x, edited, t->all, part->is_quoted);
}

/* ${name@A} */
static sh_list declaration_of(const target *t) {
    const sh_variable *variable = t->place.variable;
    sh_list words = {0}, items = list_of(t);
    if (!t->name->symbol && t->all && items.count) {
        sh_push(&words, "set");
        sh_push(&words, "--");
        for (size_t i = 0; i < items.count; i++) sh_push(&words, sh_quote_always(items.items[i]));
    }
    if (!variable) return words;
    const char *value = scalar_of(t), *name = variable->symbol->name;
    if (variable->flags) {
        sh_push(&words, "declare");
        sh_push(&words, sh_format("-%s", sh_attribute_letters(variable->flags)));
    }
    if (t->all && variable->array)
        sh_push(&words, sh_format("%s=%s", name, sh_describe_value(variable)));
    else if (value)
        sh_push(&words, sh_format("%s=%s", name, sh_quote_always(value)));
    else if (variable->flags)
        sh_push(&words, name);
    return words;
}

static sh_list attributes_of(const target *t) {
    const sh_variable *variable = t->place.variable;
    sh_list words = {0};
    for (size_t left = t->all && (sh_is_set(variable) || !variable) ? list_of(t).count : 1; left; left--)
        sh_push(&words, sh_attribute_letters(variable ? variable->flags : 0));
    return words;
}

static sh_list pairs_of(const sh_array *array) {
    sh_list keys = sh_array_keys(array), values = sh_array_values(array), pairs = {0};
    for (size_t i = 0; i < keys.count * 2; i++) sh_push(&pairs, (i % 2 ? values : keys).items[i / 2]);
    return pairs;
}

static void emit_transformed(sh_expander *x, const sh_part *part, const target *t) {
    char letter = part->parameter->variant;
    const sh_variable *variable = t->place.variable;
    if (letter == 'A' || letter == 'a') {
        sh_list words = letter == 'A' ? declaration_of(t) : attributes_of(t);
        if (!t->all && !scalar_of(t)) note_unset(part, t);
        if (t->all)
            sh_emit_list(x, words, t->all, part->is_quoted);
        else
            sh_emit(x, sh_join(words.items, words.count, " "), part->is_quoted);
    } else if ((letter == 'K' || letter == 'k') && t->all && variable && variable->array) {
        if (letter == 'K')
            sh_emit(x, sh_describe_pairs(variable), part->is_quoted);
        else
            sh_emit_list(x, pairs_of(variable->array), t->all, part->is_quoted);
    } else if (sh_is_one_of(letter, "QEPKkUuL") || !joined_value(t)) {
        emit_edited(x, part, t);
    } else {
        sh_fail_unset(part->text, "bad substitution");
    }
}

static void emit_operation(sh_expander *x, const sh_part *part, target *t) {
    switch (part->parameter->op) {
    case SH_OP_NONE: emit_value(x, part, t); break;
    case SH_OP_LENGTH: emit_length(x, part, t); break;
    case SH_OP_NAMES: emit_names(x, part); break;
    case SH_OP_KEYS: emit_keys(x, part, t); break;
    case SH_OP_DEFAULT:
    case SH_OP_ASSIGN:
    case SH_OP_REQUIRE:
    case SH_OP_ALTERNATIVE: emit_tested(x, part, t); break;
    case SH_OP_SLICE: emit_slice(x, part, t); break;
    case SH_OP_TRANSFORM: emit_transformed(x, part, t); break;
    default: emit_edited(x, part, t); break;
    }
}

void sh_emit_parameter(sh_expander *x, const sh_part *part) {
    const sh_parameter *parameter = part->parameter;
    const sh_variable *variable = parameter->symbol ? parameter->symbol->variable : NULL;
    bool is_indirect = parameter->is_indirect && parameter->op != SH_OP_NAMES && parameter->op != SH_OP_KEYS;
    target t;
    if (parameter->op == SH_OP_BAD) {
        sh_abandon(sh_error("%s: bad substitution", part->text));
    } else if (is_indirect && variable && (variable->flags & SH_NAMEREF) && variable->value.ptr &&
               !parameter->subscript) {
        /* The name that it refers to stands as its value. */
        for (int depth = 0; depth < SH_LONGEST_REFERENCE_CHAIN; depth++) {
            const sh_variable *next = sh_intern(variable->value.ptr)->variable;
            if (next && (next->flags & SH_NAMEREF) && next->value.ptr) variable = next;
        }
        sh_variable name = {parameter->symbol, .value = variable->value};
        emit_operation(x, part, &(target){parameter, {parameter->symbol, &name}});
    } else if (locate(&t, parameter) && (!is_indirect || follow_indirection(&t))) {
        emit_operation(x, part, &t);
    }
}
