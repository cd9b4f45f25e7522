#include "awk/variables.h"

#include <ctype.h>
#include <math.h>
#include <unistd.h>

#include "awk/array.h"
#include "awk/input.h"
#include "awk/lexer.h"
#include "awk/program.h"
#include "awk/record.h"
#include "posix/posix.h"

value *globals;
string *output_field_separator, *output_record_separator;

static NC_LIST(const char *) names;
static array slots_by_name;
static bool environ_is_loaded;

/* In the order of the slots. Those with no text start as 0, or are arrays. */
static const struct {
    const char *name, *text;
} specials[SPECIAL_COUNT] = {
    {"NF"},
    {"FS", " "},
    {"RS", "\n"},
    {"OFS", " "},
    {"ORS", "\n"},
    {"FIELDWIDTHS", ""},
    {"FPAT", "[^[:space:]]+"},
    {"IGNORECASE"},
    {"NR"},
    {"FNR"},
    {"SUBSEP", "\034"},
    {"CONVFMT", "%.6g"},
    {"OFMT", "%.6g"},
    {"RT", ""},
    {"RSTART"},
    {"RLENGTH"},
    {"FILENAME", ""},
    {"ARGC"},
    {"ARGIND"},
    {"ERRNO", ""},
    {"BINMODE"},
    {"LINT"},
    {"PREC"},
    {"ROUNDMODE", "N"},
    {"TEXTDOMAIN", "messages"},
    {"ARGV"},
    {"ENVIRON"},
    {"PROCINFO"},
    {"SYMTAB"},
    {"FUNCTAB"},
};

__attribute__((constructor)) static void define_specials(void) {
    for (int slot = 0; slot < SPECIAL_COUNT; slot++) {
        find_or_add_global(specials[slot].name);
        if (slot >= VAR_ARGV) as_array(&globals[slot]);
        if (slot < VAR_ARGV) globals[slot] = specials[slot].text ? from_c_string(specials[slot].text) : from_number(0);
    }
    globals[VAR_PREC] = from_number(53);
    output_field_separator = to_string(globals[VAR_OFS]);
    output_record_separator = to_string(globals[VAR_ORS]);
}

int add_global(const char *name, value v) {
    size_t capacity = names.capacity;
    NC_APPEND(names, name);
    if (names.capacity != capacity) globals = nc_resize(globals, names.capacity, sizeof *globals);
    globals[names.count - 1] = v;
    return (int)names.count - 1;
}

int find_global(const char *name) {
    value slot = get_named(&slots_by_name, name);
    return is_number(slot) ? (int)number_in(slot) : -1;
}

int find_or_add_global(const char *name) {
    int slot = find_global(name);
    if (slot < 0) set_named(&slots_by_name, name, from_number(slot = add_global(name, UNTYPED)));
    return slot;
}

const char *name_of_global(int slot) { return names.items[slot]; }

static void copy_separator(string **separator, int slot) {
    release_string(*separator);
    *separator = to_string(globals[slot]);
}

void notice_change(int slot) {
    switch (slot) {
    case VAR_NF: set_field_count(to_integer(globals[slot])); break;
    case VAR_OFS: whole_record(), copy_separator(&output_field_separator, slot); break;
    case VAR_ORS: copy_separator(&output_record_separator, slot); break;
    case VAR_RS: choose_record_separator(); break;
    case VAR_IGNORECASE: field_count(), ignores_case = is_true(globals[slot]); break;
    case VAR_NR:
    case VAR_FNR: assign(&globals[slot], from_number(trunc(to_number(globals[slot])))); break;
    default: choose_field_separator(slot);
    }
}

bool assign_from_word(const char *word, bool may_add) {
    size_t len = name_length(word);
    if (!len || word[len] != '=') return false;
    char *name = nc_duplicate(word, len);
    if (is_reserved(name)) fatal("cannot use gawk builtin `%s' as variable name", name);
    if (find_function(name)) fatal("cannot use function `%s' as variable name", name);
    const char *plain = nc_starts_with(name, "awk::") ? name + strlen("awk::") : name;
    int slot = may_add ? find_or_add_global(plain) : find_global(plain);
    if (slot < 0) return free(name), true;
    if (tag_of(globals[slot]) == TAG_ARRAY) fatal("attempt to use array `%s' in a scalar context", name);
    nc_span text = nc_span_of(word + len + 1);
    bool is_regex = text.len >= 3 && nc_starts_with(text.ptr, "@/") && text.ptr[text.len - 1] == '/';
    assign(&globals[slot],
           is_regex ? tagged(TAG_REGEX, copy_string(text.ptr + 2, text.len - 3)) : tagged(TAG_INPUT, unescape(text)));
    if (slot < WATCHED_COUNT) notice_change(slot);
    return true;
}

/* Scripts compare PROCINFO["errno"] with Linux's numbers. */
static int linux_errno(int number) {
    static const int pairs[][2] = {{EPERM, 1},    {ENOENT, 2},  {EBADF, 9},   {EACCES, 13}, {EEXIST, 17},
                                   {ENOTDIR, 20}, {EISDIR, 21}, {EINVAL, 22}, {EMFILE, 24}, {ENOSPC, 28},
                                   {EROFS, 30},   {EPIPE, 32},  {ELOOP, 40},  {0, 0}};
    for (size_t i = 0; i < NC_COUNT(pairs); i++)
        if (pairs[i][0] == number) return pairs[i][1];
    return 5;
}

void set_errno_variable(int number) {
    array *procinfo = pointer_of(globals[VAR_PROCINFO]);
    assign(&globals[VAR_ERRNO], from_c_string(number ? strerror(number) : ""));
    if (number || is_number(get_named(procinfo, "errno")))
        set_named(procinfo, "errno", from_number(linux_errno(number)));
}

void load_environ(void) {
    if (environ_is_loaded) return;
    environ_is_loaded = true;
    for (char **item = environ; item && *item; item++) {
        size_t len = strcspn(*item, "=");
        const char *text = *item + len + ((*item)[len] == '=');
        value name = from_text(*item, len);
        assign(element(pointer_of(globals[VAR_ENVIRON]), name), from_input(text, strlen(text)));
        release(name);
    }
}

void export_environ(void) {
    static NC_LIST(char *) exported;
    if (!environ_is_loaded) return;
    while (exported.count) free(exported.items[--exported.count]);
    array *variables = pointer_of(globals[VAR_ENVIRON]);
    iterator *list = list_keys(variables);
    for (size_t i = 0; i < list->count; i++) {
        string *text = to_string(*element(variables, list->keys[i]));
        NC_APPEND(exported, nc_format("%s=%s", as_string(&list->keys[i])->text, text->text));
        release_string(text);
    }
    free_iterator(list);
    NC_APPEND(exported, NULL);
    environ = exported.items;
}

void load_procinfo(void) {
    array *procinfo = pointer_of(globals[VAR_PROCINFO]);
    if (is_number(get_named(procinfo, "pid"))) return;
    static const char *const ids[] = {"uid", "euid", "gid", "egid"};
    for (size_t i = 0; i < NC_COUNT(ids); i++) set_named(procinfo, ids[i], from_number(NC_USER_ID));
    set_named(procinfo, "pid", from_number(getpid()));
    set_named(procinfo, "pgrpid", from_number(getpid()));

    array *words = as_array(element(procinfo, from_c_string("argv")));
    for (size_t i = 0; options.words[i]; i++) set_numbered(words, i, from_c_string(options.words[i]));
    set_named(procinfo, "version", from_c_string(GAWK_VERSION));
    set_named(procinfo, "platform", from_c_string("posix"));
    set_named(procinfo, "strftime", from_c_string(DEFAULT_TIME_FORMAT));
    if (!has_text(get_named(procinfo, "FS"))) set_named(procinfo, "FS", from_c_string("FS"));
    if (options.is_csv) set_named(procinfo, "CSV", from_number(1));
}

void refresh_symtab(void) {
    array *symtab = pointer_of(globals[VAR_SYMTAB]);
    assign(&globals[VAR_NF], from_number(field_count()));
    for (size_t slot = 0; slot < names.count; slot++)
        if (names.items[slot] && slot != VAR_SYMTAB && slot != VAR_FUNCTAB)
            set_named(symtab, names.items[slot], retain(globals[slot]));
}
