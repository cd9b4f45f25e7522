#include "sh/base/symbol.h"

enum { FIRST_BUCKETS = 512 };

sh_symbol *sh_newest_symbol, *sh_flagged_symbols;
static sh_symbol **buckets;
static size_t bucket_count, symbol_count;

/* FNV-1 over signed bytes. Associative arrays list in its order, which scripts' output shows. */
uint32_t sh_hash(const char *text, size_t len) {
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < len; i++) hash = hash * 16777619U ^ (uint32_t)(int32_t)(signed char)text[i];
    return hash;
}

static sh_symbol **bucket_of(const char *name, size_t len) { return &buckets[sh_hash(name, len) & (bucket_count - 1)]; }

static void link_symbol(sh_symbol *symbol) {
    sh_symbol **bucket = bucket_of(symbol->name, strlen(symbol->name));
    symbol->next_in_bucket = *bucket;
    *bucket = symbol;
}

static void grow(void) {
    free((void *)buckets);
    bucket_count = bucket_count ? bucket_count * 4 : FIRST_BUCKETS;
    buckets = (sh_symbol **)sh_zeroed(bucket_count * sizeof *buckets);
    for (sh_symbol *symbol = sh_newest_symbol; symbol; symbol = symbol->older) link_symbol(symbol);
}

sh_symbol *sh_intern_slice(const char *name, size_t len) {
    if (symbol_count == bucket_count) grow();
    for (sh_symbol *symbol = *bucket_of(name, len); symbol; symbol = symbol->next_in_bucket)
        if (strncmp(symbol->name, name, len) == 0 && !symbol->name[len]) return symbol;
    sh_symbol *symbol = sh_zeroed(sizeof *symbol + len + 1);
    memcpy(symbol->name, name, len);
    symbol->older = sh_newest_symbol;
    sh_newest_symbol = symbol;
    symbol_count++;
    link_symbol(symbol);
    return symbol;
}

void sh_flag_symbol(sh_symbol *symbol) {
    if (symbol->is_flagged) return;
    symbol->is_flagged = true;
    symbol->next_flagged = sh_flagged_symbols;
    sh_flagged_symbols = symbol;
}

sh_list sh_names_where(bool (*test)(sh_symbol *symbol)) {
    sh_list names = {0};
    for (sh_symbol *symbol = sh_newest_symbol; symbol; symbol = symbol->older)
        if (test(symbol)) sh_push(&names, symbol->name);
    sh_sort(names.items, names.count);
    return names;
}
