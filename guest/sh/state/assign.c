/* Assignment statements. */
#include "sh/expand/expand.h"

static sh_item **add_item(sh_item **link, const char *key, const char *value, bool appends) {
    *link = SH_NEW(&sh_scratch, sh_item);
    **link = (sh_item){key, value, appends};
    return &(*link)->next;
}

/* In an indexed array, [i]={a,b} is two plain words. */
static bool is_keyed(const sh_word *word, bool is_associative) {
    return word->assignment && (is_associative || !word->has_brace || sh_expand_braces(word->text).count == 0);
}

sh_item *sh_expand_items(sh_word *word, bool is_associative) {
    sh_item *items = NULL, **link = &items;
    bool is_paired = is_associative && word && !word->assignment;
    for (; word && !sh.unwind; word = word->next) {
        if (!is_paired && is_keyed(word, is_associative)) {
            const char *key = sh_expand_string(word->assignment->subscript);
            if (is_associative) word->assignment->value->reading = SH_AS_KEY;
            link = add_item(link, key, sh_expand_string(word->assignment->value), word->assignment->appends);
        } else if (is_associative) {
            link = add_item(link, NULL, sh_expand_string(word), false);
        } else {
            sh_list fields = {0};
            word->reading = SH_AS_ITEM;
            sh_expand_fields(&fields, word);
            for (size_t i = 0; i < fields.count; i++) link = add_item(link, NULL, fields.items[i], false);
        }
    }
    return items;
}

static bool assign_named(sh_place *place, const sh_item *item) {
    for (bool is_paired = item && !item->key; item; item = item ? item->next : NULL) {
        const char *value = item->value;
        place->key.name = is_paired ? value : item->key;
        if (is_paired) {
            item = item->next;
            value = item ? item->value : "";
        }
        if (!place->key.name)
            sh_error("%s: %s: must use subscript when assigning associative array", place->symbol->name, value);
        else if (!*place->key.name)
            sh_error("%s: bad array subscript", is_paired ? "\"\"" : sh_format("[]=%s", value));
        else if (!sh_place_set(place, value, item && item->appends))
            return false;
    }
    return true;
}

static bool assign_indexed(sh_place *place, const sh_item *item) {
    for (int64_t next = sh_array_end(place->variable->array); item; item = item->next) {
        int64_t index = next;
        if (item->key && !sh_evaluate(&index, item->key)) return !sh_unwind(SH_DISCARD, 1);
        if (index < 0) index += sh_array_end(place->variable->array);
        if (index < 0) {
            sh_error("[%s]=%s: bad array subscript", item->key ? item->key : "", item->value);
            continue;
        }
        place->key.index = index;
        if (!sh_place_set(place, item->value, item->appends)) return false;
        next = (int64_t)((uint64_t)index + 1);
    }
    return true;
}

/* When an associative array is replaced, [key]+=value adds to what the old one had. */
static const sh_item *joined_to_old(const sh_item *item, const sh_array *old) {
    sh_item *items = NULL, **link = &items;
    for (; item; item = item->next) {
        const char *before = item->appends ? sh_array_get(old, (sh_key){.name = item->key}) : NULL;
        link = add_item(link, item->key, before ? sh_format("%s%s", before, item->value) : item->value, false);
    }
    return items;
}

bool sh_assign_items(sh_place *place, const sh_item *items, bool appends) {
    if (place->subscript)
        return !sh_error("%s[%s]: cannot assign list to array member", place->symbol->name, place->subscript->text);
    if (!appends && place->variable && (place->variable->flags & (SH_ASSOCIATIVE | SH_INTEGER)) == SH_ASSOCIATIVE)
        items = joined_to_old(items, place->variable->array);
    if (!(appends ? sh_place_open(place) : sh_place_reset_array(place))) return false;
    return sh_make_array(place->variable, SH_INDEXED)->buckets ? assign_named(place, items)
                                                               : assign_indexed(place, items);
}

static void trace_assignment(const sh_word *word, const char *value) {
    const char *head = sh_slice(word->text, strlen(word->text) - strlen(word->assignment->value->text));
    sh_trace(sh_format("%s%s", head, *value ? sh_quote_for_trace(value) : ""));
}

bool sh_assign(const sh_word *word) {
    const sh_assignment *assignment = word->assignment;
    sh_place place;
    if (assignment->is_compound) {
        if (sh.options[SH_XTRACE]) sh_trace(word->text);
        if (!sh_follow(&place, assignment->symbol, assignment->subscript)) return false;
        sh_item *items = sh_expand_items(assignment->items, place.variable && (place.variable->flags & SH_ASSOCIATIVE));
        return !sh.unwind && sh_assign_items(&place, items, assignment->appends);
    }
    const char *value = sh_expand_string(assignment->value);
    if (sh.unwind) return false;
    if (sh.options[SH_XTRACE]) trace_assignment(word, value);
    if (assignment->subscript && !*assignment->subscript->text)
        return !sh_error("%s[]: bad array subscript", assignment->symbol->name);
    return sh_locate(&place, assignment->symbol, assignment->subscript) &&
           sh_place_set(&place, value, assignment->appends);
}

void sh_assign_temporarily(const sh_word *word) {
    const sh_assignment *assignment = word->assignment;
    sh_place place;
    if (assignment->subscript) {
        sh_error("`%s[%s]': not a valid identifier", assignment->symbol->name, assignment->subscript->text);
        return;
    }
    const char *value = sh_expand_string(assignment->value);
    if (sh.unwind || !sh_follow(&place, assignment->symbol, NULL)) return;
    if (place.variable && (place.variable->flags & SH_READONLY) && !sh_place_open(&place)) return;
    if (sh.options[SH_XTRACE]) trace_assignment(word, value);
    const char *old = assignment->appends ? sh_value_of(place.variable) : NULL;
    sh_variable *variable = sh_bind(place.symbol, sh_current_scope);
    sh_store(variable, old ? sh_format("%s%s", old, value) : value);
    sh_add_attributes(variable, SH_EXPORTED);
    if (place.symbol->is_watched) sh_variable_changed(place.symbol);
}
