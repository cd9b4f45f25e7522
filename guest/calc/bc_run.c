/* Running bc's statements. After a run-time error every expression is 0 and has no effect until the line is over. */
#include <ctype.h>
#include <stdlib.h>

#include "calc/bc.h"
#include "common/message.h"
#include "common/output.h"

enum { LARGEST_INDEX = 16777215, LARGEST_INPUT_BASE = 36 };

typedef enum { GO_ON, BREAK, CONTINUE, RETURN } flow;

nc_reader standard_input;
int line_length = 70;

static int64_t scale, input_base = 10, output_base = 10;
static int function_base; /* ibase as it was when the running function was called, or 0 */
static const char *function_name = "(main)";
static decimal *last, *returned;
static bool has_failed;

static decimal *evaluate(node *n);
static flow execute(node *n);

static void complain(const node *n, const char *severity, const char *message) {
    if (!has_failed) nc_eprintf("Runtime %s (func=%s, adr=%d): %s\n", severity, function_name, n->address, message);
}

static decimal *fail(const node *n, const char *message) {
    complain(n, "error", message);
    has_failed = true;
    return decimal_of(0);
}

static decimal *fail_about(const node *n, const char *before, const char *after) {
    char *message = nc_format("%s %s %s", before, n->symbol->name, after);
    decimal *zero = fail(n, message);
    free(message);
    return zero;
}

static void put(char byte) {
    static int column;
    if (byte == '\n') {
        column = 0;
    } else if (++column == line_length - 1) {
        nc_puts("\\\n"), column = 1;
    }
    nc_putc(byte);
}

static void print_number(decimal *x) {
    static nc_buffer text;
    text.len = 0;
    if (!has_failed) add_decimal(&text, x, output_base);
    for (size_t i = 0; i < text.len; i++) put(text.ptr[i]);
    drop(has_failed ? x : last);
    if (!has_failed) last = x;
}

static void print_text(nc_span text, bool has_escapes) {
    static const char letters[] = "abfnqrt\\", bytes[] = "\a\b\f\n\"\r\t\\";
    for (const char *at = text.ptr, *end = at + text.len, *letter; at < end; at++) {
        if (*at != '\\' || !has_escapes) {
            put(*at);
        } else if (++at < end && (letter = memchr(letters, *at, sizeof letters - 1))) {
            put(bytes[letter - letters]);
        }
    }
}

static int64_t evaluate_integer(node *n) {
    decimal *x = evaluate(n);
    int64_t integer = to_integer(x);
    drop(x);
    return integer;
}

static bool holds(node *n) {
    decimal *x = evaluate(n);
    bool is_true = !is_zero(x);
    drop(x);
    return is_true && !has_failed;
}

/* Variables and arrays. */

static array *array_of(symbol *name) {
    if (!name->array) name->array = nc_allocate(1, sizeof *name->array), name->array->references = 1;
    return name->array;
}

static void drop_array(array *a) {
    if (!a || --a->references) return;
    for (size_t i = 0; i < a->values.count; i++) drop(a->values.items[i]);
    free((void *)a->values.items), free(a);
}

static array *copy_array(const array *a) {
    array *copy = array_of(&(symbol){0});
    for (size_t i = 0; i < a->values.count; i++)
        NC_APPEND(copy->values, a->values.items[i] ? share(a->values.items[i]) : NULL);
    return copy;
}

static size_t evaluate_index(node *target) {
    int64_t index = target->kind == N_ELEMENT ? evaluate_integer(target->a) : 0;
    if (index >= 0 && index <= LARGEST_INDEX) return (size_t)index;
    drop(fail_about(target, "Array", "subscript out of bounds."));
    return 0;
}

static int64_t *setting_of(const node *n) {
    return n->kind == T_SCALE ? &scale : n->kind == T_IBASE ? &input_base : n->kind == T_OBASE ? &output_base : NULL;
}

static decimal **place_of(const node *n, size_t index) {
    if (n->kind != N_ELEMENT) return n->kind == T_LAST ? &last : &n->symbol->value;
    array *a = array_of(n->symbol);
    while (a->values.count <= index) NC_APPEND(a->values, NULL);
    return &a->values.items[index];
}

static decimal *load(const node *n, size_t index) {
    if (setting_of(n)) return decimal_of(*setting_of(n));
    const decimal *x = n->kind == N_ELEMENT && index >= array_of(n->symbol)->values.count ? NULL : *place_of(n, index);
    return x ? share(x) : decimal_of(0);
}

static void change_setting(const node *n, int64_t wanted) {
    int64_t least = n->kind == T_SCALE ? 0 : 2, most = n->kind == T_IBASE ? LARGEST_INPUT_BASE : INT32_MAX;
    int64_t allowed = *setting_of(n) = NC_MAX(least, NC_MIN(wanted, most));
    if (allowed == wanted) return;
    const char *name = n->kind == T_SCALE ? "scale" : n->kind == T_IBASE ? "ibase" : "obase";
    char *message = nc_format("%s too %s, set to %d", name, wanted < least ? "small" : "large", (int)allowed);
    complain(n, "warning", allowed ? message : "negative scale, set to 0");
    free(message);
}

static void store(const node *n, size_t index, const decimal *x) {
    if (has_failed) return;
    if (setting_of(n)) {
        change_setting(n, to_integer(x));
        return;
    }
    decimal **place = place_of(n, index), *old = *place;
    *place = share(x);
    drop(old);
}

/* Arithmetic, with POSIX's rules for the scale of each result. */

static decimal *at_most_scale(decimal *x, int64_t most) { return x->scale > most ? with_scale(x, most) : x; }

static decimal *raise_to(const node *n, decimal *base, decimal *exponent) {
    if (exponent->scale) complain(n, "warning", "non-zero scale in exponent");
    int64_t count = to_integer(exponent), most = NC_MAX(scale, base->scale);
    drop(exponent);
    if (llabs(count) == INT64_MAX || (base->scale && llabs(count) > INT32_MAX))
        return drop(base), fail(n, "exponent too large in raise");
    if (count < 0 && is_zero(base)) return drop(base), fail(n, "divide by zero");
    decimal *result = power(base, llabs(count));
    return count < 0 ? divide(decimal_of(1), result, scale) : at_most_scale(result, most);
}

static decimal *calculate(const node *n, int operation, decimal *a, decimal *b) {
    if (has_failed || ((operation == '/' || operation == '%') && is_zero(b)))
        return drop(a), drop(b), fail(n, operation == '/' ? "Divide by zero" : "Modulo by zero");
    int64_t widest = NC_MAX(scale, NC_MAX(a->scale, b->scale));
    switch (operation) {
    case '+': return add(a, b);
    case '-': return subtract(a, b);
    case '*': return at_most_scale(multiply(a, b), widest);
    case '/': return divide(a, b, scale);
    case '%': return modulo(a, b, scale);
    case '^': return raise_to(n, a, b);
    default: break;
    }
    int order = compare(a, b);
    drop(a), drop(b);
    if (operation == T_EQUAL || operation == T_UNEQUAL) return decimal_of(!order == (operation == T_EQUAL));
    return decimal_of(operation == '<'         ? order < 0
                      : operation == '>'       ? order > 0
                      : operation == T_AT_MOST ? order <= 0
                                               : order >= 0);
}

static bool is_binary(const node *n) {
    return n->kind < T_NUMBER ? strchr("+-*/%^<>", n->kind) != NULL : n->kind >= T_EQUAL && n->kind <= T_AT_LEAST;
}

/* `paste -sd+` makes sums of any length, so the left side takes no recursion. */
static decimal *evaluate_chain(node *n) {
    static NC_LIST(node *) pending;
    size_t outer = pending.count;
    for (; is_binary(n); n = n->a) NC_APPEND(pending, n);
    decimal *result = evaluate(n);
    while (pending.count > outer) {
        n = pending.items[--pending.count];
        result = calculate(n, n->kind, result, evaluate(n->b));
    }
    return result;
}

static decimal *evaluate_change(node *n) {
    size_t index = evaluate_index(n->a);
    decimal *old = n->operation ? load(n->a, index) : NULL, *result = n->b ? evaluate(n->b) : decimal_of(1);
    if (old) result = calculate(n, n->operation, share(old), result);
    store(n->a, index, result);
    drop(n->kind == T_INCREMENT ? result : old);
    return n->kind == T_INCREMENT ? old : result;
}

static decimal *evaluate_constant(node *n) {
    int base = function_base ? function_base : (int)input_base;
    if (n->base != base) drop(n->number), n->number = parse_decimal(n->text, n->base = base);
    return share(n->number);
}

static decimal *evaluate_function_of(const node *n, decimal *x) {
    if (n->kind == T_SQRT && x->is_negative) return drop(x), fail(n, "Square root of a negative number");
    if (n->kind == T_SQRT) {
        decimal *one = decimal_of(1);
        if (compare(x, one) == 0) return drop(x), one;
        drop(one);
        return is_zero(x) ? with_scale(x, 0) : square_root(x, NC_MAX(scale, x->scale));
    }
    int64_t answer = n->kind == N_SCALE_OF ? x->scale : NC_MAX(NC_MAX(digit_count(x), x->scale), 1);
    return drop(x), decimal_of(answer);
}

static decimal *read_number(const node *n) {
    int c;
    do c = nc_read_byte(&standard_input);
    while (c >= 0 && !isalnum(c) && c != '.' && c != '-');
    if (c < 0) return fail(n, "read() found no number");
    bool is_negative = c == '-', has_point = false;
    nc_buffer text = {0};
    for (c = is_negative ? nc_read_byte(&standard_input) : c; isalnum(c) || (c == '.' && !has_point);
         c = nc_read_byte(&standard_input))
        has_point |= c == '.', nc_buffer_addc(&text, (char)toupper(c));
    decimal *x = parse_decimal((nc_span){nc_buffer_string(&text), text.len}, (int)input_base);
    free(text.ptr);
    return is_negative ? negate(x) : x;
}

/* Functions. */

void load_math_library(void) {
    scale = 20;
    for (const char *name = "scalej"; *name; name++) intern((char[]){*name, 0})->is_library = true;
}

static decimal *call_library(node *n) {
    char name = *n->symbol->name;
    node *argument = name == 'j' && n->a ? n->a->next : n->a;
    if (!argument || argument->next) return fail(n, "Parameter number mismatch");
    int64_t order = name == 'j' ? evaluate_integer(n->a) : 0;
    decimal *x = evaluate(argument);
    if (name == 'j') return bessel(order, x, scale);
    return (name == 's'   ? sine
            : name == 'c' ? cosine
            : name == 'a' ? arctangent
            : name == 'l' ? logarithm
                          : exponential)(x, scale);
}

/* A local's value, or while the function runs, the value that it hides. */
typedef struct {
    const node *declaration;
    decimal *value;
    array *array;
} binding;

static NC_LIST(binding) bindings;

static void swap_binding(binding *b) {
    symbol *name = b->declaration->symbol, old = *name;
    if (b->declaration->kind == T_NAME) {
        name->value = b->value, b->value = old.value;
    } else {
        name->array = b->array, b->array = old.array;
    }
}

static void bind_arguments(const node *call, const node *parameter) {
    node *argument = call->a;
    for (; parameter && argument; parameter = parameter->next, argument = argument->next) {
        binding b = {parameter};
        if ((parameter->kind == T_NAME) == (argument->kind == N_ARRAY)) {
            drop(fail(call, "Parameter type mismatch"));
        } else if (parameter->kind == T_NAME) {
            b.value = evaluate(argument);
        } else if (parameter->kind == N_ARRAY) {
            b.array = copy_array(array_of(argument->symbol));
        } else {
            b.array = array_of(argument->symbol), b.array->references++;
        }
        NC_APPEND(bindings, b);
    }
    if (parameter || argument) drop(fail(call, "Parameter number mismatch"));
}

static decimal *call(node *n) {
    if (n->symbol->is_library) return call_library(n);
    const node *function = n->symbol->function;
    if (!function) return fail_about(n, "Function", "not defined.");
    size_t outer = bindings.count;
    bind_arguments(n, function->a);
    for (const node *local = function->c; local; local = local->next) NC_APPEND(bindings, (binding){local});
    for (size_t i = outer; i < bindings.count; i++) swap_binding(&bindings.items[i]);
    const char *caller = function_name;
    int caller_base = function_base;
    function_name = n->symbol->name, function_base = (int)input_base;
    execute(function->b);
    function_name = caller, function_base = caller_base;
    while (bindings.count > outer) {
        binding *b = &bindings.items[--bindings.count];
        swap_binding(b), drop(b->value), drop_array(b->array);
    }
    decimal *result = returned ? returned : decimal_of(0);
    returned = NULL;
    return result;
}

static decimal *evaluate(node *n) {
    if (has_failed || nc_stack_is_low((uintptr_t)__builtin_frame_address(0))) return fail(n, "Recursion is too deep");
    if (is_binary(n)) return evaluate_chain(n);
    switch (n->kind) {
    case T_NUMBER: return evaluate_constant(n);
    case '(': return evaluate(n->a);
    case N_NEGATE: return negate(evaluate(n->a));
    case '!': return decimal_of(!holds(n->a));
    case T_AND: return decimal_of(holds(n->a) && holds(n->b));
    case T_OR: return decimal_of(holds(n->a) || holds(n->b));
    case '=':
    case T_INCREMENT: return evaluate_change(n);
    case T_SQRT:
    case T_LENGTH:
    case N_SCALE_OF: return evaluate_function_of(n, evaluate(n->a));
    case T_READ: return read_number(n);
    case N_CALL: return call(n);
    case N_ARRAY: return fail(n, "Parameter type mismatch");
    default: return load(n, evaluate_index(n));
    }
}

/* Statements. */

static flow execute_all(node *n) {
    flow next = GO_ON;
    for (; n && next == GO_ON; n = n->next) next = execute(n);
    return next;
}

static flow execute_loop(node *n) {
    if (n->d) drop(evaluate(n->d));
    while (!n->a || holds(n->a)) {
        flow next = execute(n->b);
        if (next == BREAK || next == RETURN) return next == RETURN ? RETURN : GO_ON;
        if (n->c) drop(evaluate(n->c));
    }
    return GO_ON;
}

static void show(node *n) {
    decimal *x = evaluate(n);
    if (n->kind == '=' || (n->kind == N_CALL && n->symbol->function && n->symbol->function->operation == T_VOID)) {
        drop(x);
        return;
    }
    print_number(x);
    if (!has_failed) put('\n');
}

static flow execute(node *n) {
    if (has_failed) return RETURN;
    switch (n->kind) {
    case '{': return execute_all(n->a);
    case T_IF: return holds(n->a) ? execute(n->b) : n->c ? execute(n->c) : GO_ON;
    case T_FOR: return execute_loop(n);
    case T_BREAK: return BREAK;
    case T_CONTINUE: return CONTINUE;
    case T_RETURN: returned = n->a ? evaluate(n->a) : NULL; return RETURN;
    case T_HALT: nc_exit(0);
    case T_STRING: print_text(n->text, false); break;
    case T_PRINT:
        for (node *item = n->a; item && !has_failed; item = item->next)
            item->kind == T_STRING ? print_text(item->text, true) : print_number(evaluate(item));
        break;
    default: show(n->a);
    }
    return GO_ON;
}

void run_line(node *statements) {
    execute_all(statements);
    has_failed = false;
}
