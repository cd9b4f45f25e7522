/* The table of built-in functions, and the small ones. */
#include "awk/builtins.h"

#include <math.h>
#include <strings.h>

#include "awk/array.h"
#include "awk/record.h"
#include "awk/streams.h"
#include "awk/variables.h"

#define BUILTIN(name) static value do_##name(value *args, __attribute__((unused)) size_t count)

static bool has_ordchr;

array *array_argument(const char *function_name, value *args, size_t position) {
    static const char *const ordinals[] = {"first", "second", "third", "fourth"};
    array *a = as_array(&args[position]);
    if (!a) fatal("%s: %s argument is not an array", function_name, ordinals[position]);
    return a;
}

static double not_negative(const char *name, value v) {
    double number = to_number(v);
    if (number < 0) warning("%s: received negative argument %g", name, number);
    return number;
}

BUILTIN(int) { return from_number(trunc(to_number(args[0]))); }
BUILTIN(sin) { return from_number(sin(to_number(args[0]))); }
BUILTIN(cos) { return from_number(cos(to_number(args[0]))); }
BUILTIN(atan2) { return from_number(atan2(to_number(args[0]), to_number(args[1]))); }

/* Processors differ in the sign of a NaN, so these two give the one that gawk prints on x86-64. */
BUILTIN(sqrt) {
    double number = not_negative("sqrt", args[0]);
    return from_number(number < 0 ? -NAN : sqrt(number));
}

BUILTIN(log) {
    double number = not_negative("log", args[0]);
    return from_number(number < 0 ? NAN : log(number));
}

BUILTIN(exp) {
    double number = to_number(args[0]), result = exp(number);
    if (isfinite(number) && (isinf(result) || result == 0)) warning("exp: argument %g is out of range", number);
    return from_number(result);
}

static uint64_t to_bits(double number) { return number < 0x1p64 ? (uint64_t)number : UINT64_MAX; }

/* A result too wide for a double loses its highest bits, not its lowest. */
static value from_bits(uint64_t bits) {
    int zeros = bits ? __builtin_ctzll(bits) : 0;
    return from_number((double)((bits >> zeros) % (UINT64_C(1) << 53) << zeros));
}

static value combine_bits(const char *name, const value *args, size_t count) {
    if (count < 2) fatal("%s: called with less than two arguments", name);
    uint64_t result = *name == 'a' ? UINT64_MAX : 0;
    for (size_t i = 0; i < count; i++) {
        double number = to_number(args[i]);
        if (number < 0) fatal("%s: argument %zu negative value %g is not allowed", name, i + 1, number);
        uint64_t bits = to_bits(number);
        result = *name == 'a' ? result & bits : *name == 'o' ? result | bits : result ^ bits;
    }
    return from_bits(result);
}

static value shift_bits(const char *name, const value *args) {
    double number = to_number(args[0]), distance = to_number(args[1]);
    if (number < 0 || distance < 0) fatal("%s(%f, %f): negative values are not allowed", name, number, distance);
    if (!(distance < 64)) return from_number(0);
    return from_bits(*name == 'l' ? to_bits(number) << (int)distance : to_bits(number) >> (int)distance);
}

BUILTIN(and) { return combine_bits("and", args, count); }
BUILTIN(or) { return combine_bits("or", args, count); }
BUILTIN(xor) { return combine_bits("xor", args, count); }
BUILTIN(lshift) { return shift_bits("lshift", args); }
BUILTIN(rshift) { return shift_bits("rshift", args); }

BUILTIN(compl) {
    double number = to_number(args[0]);
    if (number < 0) fatal("compl(%f): negative value is not allowed", number);
    return from_bits(~to_bits(number));
}

BUILTIN(strtonum) {
    if (!has_text(args[0])) return from_number(to_number(args[0]));
    const char *text = string_in(args[0])->text, *stop;
    return from_number(parse_any_base(text, text + string_in(args[0])->len, &stop));
}

BUILTIN(tolower) { return tagged(TAG_STRING, change_case(span_in(as_string(&args[0])), false)); }
BUILTIN(toupper) { return tagged(TAG_STRING, change_case(span_in(as_string(&args[0])), true)); }

BUILTIN(sprintf) {
    static nc_buffer text;
    if (!count) fatal("sprintf: no arguments");
    text.len = 0;
    add_formatted(&text, args, count);
    return from_buffer(&text);
}

BUILTIN(ord) { return from_number((unsigned char)*as_string(&args[0])->text); }
BUILTIN(chr) { return from_text((char[]){(char)to_integer(args[0])}, 1); }

/* There are no catalogues of messages, so nothing is translated. */
BUILTIN(dcgettext) { return tagged(TAG_STRING, to_string(args[0])); }
BUILTIN(dcngettext) { return tagged(TAG_STRING, to_string(args[to_integer(args[2]) != 1])); }
BUILTIN(bindtextdomain) { return tagged(TAG_STRING, to_string(args[0])); }

BUILTIN(mkbool) { return (value)TAG_BOOL << 32 | is_true(args[0]); }
BUILTIN(isarray) { return from_number(tag_of(args[0]) == TAG_ARRAY); }

static const char *type_name(value v) {
    double number;
    switch (tag_of(v)) {
    case TAG_UNDECIDED:
    case TAG_UNTYPED: return "untyped";
    case TAG_UNASSIGNED: return "unassigned";
    case TAG_BOOL: return "number|bool";
    case TAG_STRING: return string_in(v) == missing_field ? "unassigned" : "string";
    case TAG_INPUT: return is_numeric(v, &number) ? "strnum" : "string";
    case TAG_REGEX: return "regexp";
    case TAG_ARRAY: return "array";
    default: return "number";
    }
}

BUILTIN(typeof) { return from_c_string(type_name(args[0])); }

static value sort_by(const char *name, value *args, size_t count, bool by_index) {
    array *source = array_argument(name, args, 0), *target = count > 1 ? array_argument(name, args, 1) : source;
    return from_number(sort_array(source, target, count > 2 ? as_string(&args[2]) : NULL, by_index));
}

BUILTIN(asort) { return sort_by("asort", args, count, false); }
BUILTIN(asorti) { return sort_by("asorti", args, count, true); }

BUILTIN(system) { return from_number(run_system_command(as_string(&args[0])->text)); }
BUILTIN(fflush) { return from_number(flush_stream(count ? as_string(&args[0]) : empty_string)); }

BUILTIN(close) {
    const char *end = count > 1 ? as_string(&args[1])->text : NULL;
    if (end && strcasecmp(end, "to") != 0 && strcasecmp(end, "from") != 0)
        fatal("close: second argument must be `to' or `from'");
    return from_number(close_stream(as_string(&args[0]), !end ? NULL : (*end | 0x20) == 't' ? "to" : "from"));
}

enum { POSIX, GAWK };
enum { PURE, EFFECTS };

/* sub and gsub have instructions of their own. */
static const builtin builtins[] = {
    {"and", "s*", 0, GAWK, PURE, do_and},
    {"asort", "aas", 1, GAWK, EFFECTS, do_asort},
    {"asorti", "aas", 1, GAWK, EFFECTS, do_asorti},
    {"atan2", "ss", 2, POSIX, PURE, do_atan2},
    {"bindtextdomain", "ss", 1, GAWK, PURE, do_bindtextdomain},
    {"chr", "s", 1, GAWK, PURE, do_chr},
    {"close", "ss", 1, POSIX, EFFECTS, do_close},
    {"compl", "s", 1, GAWK, PURE, do_compl},
    {"cos", "s", 1, POSIX, PURE, do_cos},
    {"dcgettext", "sss", 1, GAWK, PURE, do_dcgettext},
    {"dcngettext", "sssss", 3, GAWK, PURE, do_dcngettext},
    {"exp", "s", 1, POSIX, PURE, do_exp},
    {"fflush", "s", 0, POSIX, EFFECTS, do_fflush},
    {"gensub", "rsss", 3, GAWK, PURE, do_gensub},
    {"gsub", "rss", 2, POSIX, EFFECTS, NULL},
    {"index", "ss", 2, POSIX, PURE, do_index},
    {"int", "s", 1, POSIX, PURE, do_int},
    {"isarray", "?", 1, GAWK, PURE, do_isarray},
    {"length", "?", 0, POSIX, PURE, do_length},
    {"log", "s", 1, POSIX, PURE, do_log},
    {"lshift", "ss", 2, GAWK, PURE, do_lshift},
    {"match", "sra", 2, POSIX, EFFECTS, do_match},
    {"mkbool", "s", 1, GAWK, PURE, do_mkbool},
    {"mktime", "ss", 1, GAWK, PURE, do_mktime},
    {"or", "s*", 0, GAWK, PURE, do_or},
    {"ord", "s", 1, GAWK, PURE, do_ord},
    {"patsplit", "sara", 2, GAWK, EFFECTS, do_patsplit},
    {"rand", "", 0, POSIX, PURE, do_rand},
    {"rshift", "ss", 2, GAWK, PURE, do_rshift},
    {"sin", "s", 1, POSIX, PURE, do_sin},
    {"split", "sara", 2, POSIX, EFFECTS, do_split},
    {"sprintf", "s*", 0, POSIX, PURE, do_sprintf},
    {"sqrt", "s", 1, POSIX, PURE, do_sqrt},
    {"srand", "s", 0, POSIX, EFFECTS, do_srand},
    {"strftime", "sss", 0, GAWK, PURE, do_strftime},
    {"strtonum", "s", 1, GAWK, PURE, do_strtonum},
    {"sub", "rss", 2, POSIX, EFFECTS, NULL},
    {"substr", "sss", 2, POSIX, PURE, do_substr},
    {"system", "s", 1, POSIX, EFFECTS, do_system},
    {"systime", "", 0, GAWK, PURE, do_systime},
    {"tolower", "s", 1, POSIX, PURE, do_tolower},
    {"toupper", "s", 1, POSIX, PURE, do_toupper},
    {"typeof", "?", 1, GAWK, PURE, do_typeof},
    {"xor", "s*", 0, GAWK, PURE, do_xor},
};

void enable_ordchr(void) { has_ordchr = true; }

static int by_name(const void *name, const void *row) { return strcmp(name, ((const builtin *)row)->name); }

const builtin *find_builtin(const char *name) {
    if (nc_starts_with(name, "awk::")) name += strlen("awk::");
    const builtin *found = bsearch(name, builtins, NC_COUNT(builtins), sizeof *builtins, by_name);
    if (!found || (found->is_extension && options.is_traditional)) return NULL;
    return has_ordchr || (found->run != do_ord && found->run != do_chr) ? found : NULL;
}

static value substitute_in_record(value *args, bool is_global) {
    value record = get_field(0);
    size_t count = substitute(&record, args, is_global);
    count ? set_field(0, record) : release(record);
    return from_number(count);
}

value call_builtin_named(const char *name, value *args, size_t count) {
    const builtin *callee = find_builtin(name);
    if (!callee) fatal("`%s' is not a function, so it cannot be called indirectly", name);
    const char *kind = callee->run ? callee->arguments : "rs";
    if (count < callee->least || (count > strlen(kind) && !strchr(kind, '*')))
        fatal("%s: called with %zu arguments", name, count);
    for (size_t i = 0; i < count; i++, kind += *kind && kind[1] != '*') {
        if (*kind == 'a' || tag_of(args[i]) < TAG_ARRAY) continue;
        if (!((array *)pointer_of(args[i]))->is_decided) assign(&args[i], UNTYPED);
        if (args[i] != UNTYPED && (as_array(&args[i]), *kind != '?'))
            fatal("%s: attempt to use an array in a scalar context", name);
    }
    return callee->run ? callee->run(args, count) : substitute_in_record(args, *callee->name == 'g');
}
