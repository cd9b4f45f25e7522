/* The stack machine. Calls between the program's functions take no C stack, so recursion is limited only by memory. */
#include <math.h>

#include "awk/access.h"
#include "awk/builtins.h"
#include "awk/input.h"
#include "awk/pattern.h"
#include "awk/record.h"
#include "awk/streams.h"
#include "awk/tree.h"
#include "awk/variables.h"
#include "common/message.h"

typedef struct {
    const int32_t *return_to;
    size_t base; /* the caller's parameters, as an index in the stack */
} frame;

/* C code that calls back into the program gets a machine of its own, so that the caller's stack stays where it is. */
typedef struct machine {
    value *stack, *limit;
    NC_LIST(frame) frames;
    struct machine *inner;
    /* A place that stands in for a field, or a line on its way to a place. */
    value scratch, line;
    value subarray;
    size_t field;
    int line_status;
} machine;

static machine outermost, *current = &outermost;
static const int32_t *running;
static rule_kind running_rule;
static bool end_has_begun;
static int exit_status;

const landmark *current_landmark(void) {
    if (!running) return NULL;
    const landmark *found = program.landmarks.items, *end = found + program.landmarks.count;
    while (found + 1 < end && found[1].at <= (size_t)(running - program.code.items)) found++;
    return found;
}

/* No function can push more values than the program has words, so the stack is checked only at calls. */
static void make_room(machine *m, size_t used, size_t more) {
    uint64_t size = (uint64_t)used * 2 + more + 16;
    m->stack = nc_resize(m->stack, size + program.code.count, sizeof *m->stack);
    m->limit = m->stack + size;
}

ALWAYS_INLINE void release_all(const value *from, const value *to) {
    while (from < to) release(*from++);
}

static __attribute__((noinline)) double consume_other(value v) {
    double number = convert_to_number(v);
    release(v);
    return number;
}
ALWAYS_INLINE double consume_number(value v) { return LIKELY(is_number(v)) ? number_in(v) : consume_other(v); }

ALWAYS_INLINE double remainder_of(double a, double b) {
    bool are_small = a >= 0 && a < 0x1p53 && b >= 1 && b < 0x1p53;
    if (!are_small || a != (double)(int64_t)a || b != (double)(int64_t)b) return fmod(a, b);
    return (double)(int64_t)((uint64_t)(int64_t)a % (uint64_t)(int64_t)b);
}

ALWAYS_INLINE double calculate(int operation, double a, double b, bool is_assignment) {
    if (operation == '+') return a + b;
    if (operation == '-') return a - b;
    if (operation == '*') return a * b;
    if (operation == '^') return raise_to(a, b);
    if (UNLIKELY(b == 0))
        fatal(is_assignment      ? "division by zero attempted in `%c='"
              : operation == '%' ? "division by zero attempted in `%c'"
                                 : "division by zero attempted",
              operation);
    return operation == '/' ? a / b : remainder_of(a, b);
}

/* Returns one of IF_*. */
ALWAYS_INLINE int compare(value a, value b) {
    if (!is_number(a) || !is_number(b)) return 1 << (compare_values(a, b) + 1);
    return number_in(a) < number_in(b)    ? IF_LESS
           : number_in(a) > number_in(b)  ? IF_GREATER
           : number_in(a) == number_in(b) ? IF_EQUAL
                                          : IF_UNORDERED;
}

static bool matches(value text, value regex) {
    string *s = to_string(text);
    bool is_found = nc_regex_test(regex_of(to_pattern(regex)), s->text, s->len);
    release_string(s);
    return is_found;
}

static bool fits_case(value v, value label) {
    return tag_of(label) == TAG_PATTERN || tag_of(label) == TAG_REGEX ? matches(v, label)
                                                                      : compare_values(v, label) == 0;
}

ALWAYS_INLINE size_t field_index(value v) {
    double index = consume_number(v);
    if (UNLIKELY(!(index > -1))) fatal("attempt to access field %.0f", trunc(index));
    return index < INT32_MAX ? (size_t)(int32_t)index : INT32_MAX;
}

static int get_line(machine *m, redirection kind, value source_name, bool has_target) {
    if (!kind && (running_rule == BEGINFILE_RULE || running_rule == ENDFILE_RULE))
        fatal("non-redirected `getline' invalid inside `%s' rule", rule_names[running_rule]);
    nc_span record;
    int status = kind ? read_redirected(&record, kind, source_name) : read_main_record(&record);
    release(source_name);
    if (status > 0 && has_target) m->line = from_input(record.ptr, record.len);
    if (status > 0 && !has_target) set_record(record.ptr, record.len);
    return m->line_status = status;
}

/* Makes the `count` arguments at `args` into the function's parameters, and returns the new top of the stack. */
ALWAYS_INLINE value *fit_arguments(const function *callee, value *args, size_t count) {
    value *top = args + callee->parameters.count;
    if (UNLIKELY(args + count > top)) {
        warning("function `%s' called with more arguments than declared", callee->name);
        release_all(top, args + count);
    }
    for (value *local = args + count; local < top; local++) *local = UNTYPED;
    return top;
}

static void check_next(bool skips_file) {
    if (running_rule != MAIN_RULE && !(skips_file && running_rule == BEGINFILE_RULE))
        fatal("`%s' cannot be called from a `%s' rule", skips_file ? "nextfile" : "next", rule_names[running_rule]);
    if (current != outermost.inner && running_rule == MAIN_RULE)
        fatal("`next' cannot be called from a comparison function");
}

/* Takes it from under the key. The machine holds on to it, as working out the key may have deleted it. */
static array *take_subarray(machine *m, value *key) {
    assign(&m->subarray, key[-1]);
    key[-1] = *key;
    return pointer_of(m->subarray);
}

#define SLOT(slot) ((slot) < 0 ? locals + ~(slot) : shared + (slot))
#define RIGHT_NUMBER(slot) ((slot) == ON_STACK ? consume_number(*--top) : to_number(read_variable(SLOT(slot))))
#define RIGHT_VALUE(slot) ((slot) == ON_STACK ? *--top : retain(read_variable(SLOT(slot))))
#define ARRAY(slot) ((slot) == ON_STACK ? take_subarray(m, --top) : array_at(SLOT(slot)))
/* Ends an instruction of `size` words, the last of which is a target. */
#define JUMP_IF(condition, size) (pc += (condition) ? (size) - 1 + pc[(size) - 1] : (size))

/* Returns the value of the function that it started in, or ABSENT after rules, or UNTYPED if they skipped the file. */
static value execute(machine *m, const int32_t *pc, value *top) {
    value *const shared = globals, *locals = m->stack, *place = &m->scratch;
    bool has_changed = false;
    const function *callee;
    size_t count;
    for (;;) {
        running = pc;
        switch ((opcode)*pc) {
        case OP_LOAD: *top++ = retain(read_variable(SLOT(pc[1]))), pc += 2; break;
        case OP_PLACE: place = scalar_place(SLOT(pc[1]), ABSENT), pc += 2; break;
        case OP_VARIABLE: *top++ = use_whole(SLOT(pc[1]), pc[2], ABSENT), pc += 3; break;
        case OP_ELEMENT:
        case OP_SYMBOL: {
            array *a = *pc == OP_ELEMENT ? ARRAY(pc[1]) : NULL;
            value key = *--top;
            pc += *pc == OP_ELEMENT ? 3 : 2;
            usage use = pc[-1];
            place = a ? element(a, key) : find_symbol(key, use);
            if (use <= USE_PLACE) scalar_place(place, key);
            if (use == USE_SCALAR) *top++ = retain(read_variable(place));
            if (use > USE_PLACE) *top++ = use_whole(place, use, key);
            release(key);
            break;
        }
        case OP_LIST_SYMBOLS: refresh_symtab(), pc++; break;
        case OP_COUNT_FIELDS: assign(&shared[VAR_NF], from_number(field_count())), pc++; break;
        case OP_FIELD: top[-1] = get_field(field_index(top[-1])), pc++; break;
        case OP_FIELD_AT: *top++ = get_field(pc[1]), pc += 2; break;
        case OP_FIELD_NUMBER: *top++ = from_number(get_field_number(pc[1])), pc += 2; break;
        case OP_PLACE_FIELD: assign(place = &m->scratch, get_field(m->field = field_index(*--top))), pc++; break;
        case OP_PLACE_VALUE: assign(place = &m->scratch, *--top), pc++; break;
        case OP_POP: release(*--top), pc++; break;
        case OP_COPY: *top = retain(top[-1]), top++, pc++; break;

        case OP_SET: assign(scalar_place(SLOT(pc[1]), ABSENT), *--top), pc += 2; break;
        case OP_SET_FIELD: top -= 2, set_field(field_index(top[1]), top[0]), pc++; break;
        case OP_STEP:
            place = SLOT(pc[1]), *place = from_number(consume_number(read_variable(place)) + pc[2]), pc += 3;
            break;
        case OP_STORE: assign(place, *--top), has_changed = true, pc++; break;
        case OP_MODIFY: {
            double right = consume_number(*--top);
            *place = from_number(calculate(pc[1], consume_number(*place), right, true));
            if (pc[2]) *top++ = *place;
            has_changed = true, pc += 3;
            break;
        }
        case OP_INCREMENT: {
            double old = consume_number(*place);
            *place = from_number(old + pc[1]);
            if (pc[2]) *top++ = from_number(old);
            has_changed = true, pc += 3;
            break;
        }
        case OP_APPEND: top -= pc[1], append(place, top, pc[1]), has_changed = true, pc += 2; break;
        case OP_SUBSTITUTE:
            top -= 2;
            count = substitute(place, top, pc[1]);
            release_all(top, top + 2);
            *top++ = from_number(count), has_changed = count, pc += 2;
            break;
        case OP_STORE_LINE:
            if ((has_changed = m->line_status > 0)) assign(place, m->line);
            *top++ = from_number(m->line_status), pc++;
            break;
        case OP_UPDATE_FIELD:
            if (has_changed) set_field(m->field, retain(m->scratch));
            assign(&m->scratch, UNASSIGNED), pc++;
            break;
        case OP_UPDATE_SPECIAL:
            if (has_changed && place >= shared && place < shared + WATCHED_COUNT) notice_change(place - shared);
            pc++;
            break;

        case OP_ADD: {
            double right = RIGHT_NUMBER(pc[1]);
            top[-1] = from_number(consume_number(top[-1]) + right), pc += 2;
            break;
        }
        case OP_SUBTRACT: {
            double right = RIGHT_NUMBER(pc[1]);
            top[-1] = from_number(consume_number(top[-1]) - right), pc += 2;
            break;
        }
        case OP_MULTIPLY: {
            double right = RIGHT_NUMBER(pc[1]);
            top[-1] = from_number(consume_number(top[-1]) * right), pc += 2;
            break;
        }
        case OP_ARITHMETIC: {
            double right = RIGHT_NUMBER(pc[1]);
            top[-1] = from_number(calculate(pc[2], consume_number(top[-1]), right, false)), pc += 3;
            break;
        }
        case OP_SIGN: {
            double number = consume_number(top[-1]);
            top[-1] = from_number(pc[1] == '-' ? -number : number), pc += 2;
            break;
        }
        case OP_CONCATENATE: top -= pc[1], *top = concatenate(top, pc[1]), top++, pc += 2; break;

        case OP_JUMP: JUMP_IF(true, 2); break;
        case OP_IF_TRUE: {
            value v = *--top;
            JUMP_IF((is_number(v) ? number_in(v) != 0 : is_true(v)) == pc[1], 3), release(v);
            break;
        }
        case OP_IF_COMPARES: {
            value right = RIGHT_VALUE(pc[1]), left = *--top;
            JUMP_IF(compare(left, right) & pc[2], 4), release(left), release(right);
            break;
        }
        case OP_IF_MATCHES: {
            value regex = RIGHT_VALUE(pc[1]), text = *--top;
            JUMP_IF(matches(text, regex) == pc[2], 4), release(text), release(regex);
            break;
        }
        case OP_IF_RECORD_MATCHES: {
            const string *record = whole_record();
            JUMP_IF(nc_regex_test(regex_of(pointer_of(shared[pc[1]])), record->text, record->len) == pc[2], 4);
            break;
        }
        case OP_IF_IN: {
            array *a = ARRAY(pc[1]);
            value key = *--top;
            JUMP_IF((find_element(a, key) != NULL) == pc[2], 4), release(key);
            break;
        }
        case OP_IF_CASE: {
            bool fits = fits_case(top[-1], shared[pc[1]]);
            if (fits) release(*--top);
            JUMP_IF(fits, 3);
            break;
        }
        case OP_ITERATE: assign(&top[-1], tagged(TAG_ITERATOR, begin_iteration(pointer_of(top[-1])))), pc++; break;
        case OP_IF_KEY: {
            iterator *list = pointer_of(top[-1]);
            bool has_key = list->next < list->count;
            if (has_key) *top = list->keys[list->next++], as_string(top++);
            JUMP_IF(has_key, 2);
            break;
        }
        case OP_IF_RECORD: {
            nc_span record;
            bool has_record = read_main_record(&record);
            if (has_record) set_record(record.ptr, record.len);
            JUMP_IF(has_record, 2);
            break;
        }

        case OP_DELETE: {
            array *a = ARRAY(pc[1]);
            delete_element(a, top[-1]), release(*--top), pc += 2;
            break;
        }
        case OP_CLEAR: clear_array(pointer_of(top[-1])), release(*--top), pc++; break;
        case OP_PRINT:
        case OP_PRINTF: {
            value *args = top - pc[1] - (pc[2] != 0), target = pc[2] ? top[-1] : ABSENT;
            *pc == OP_PRINT ? print_values(args, pc[1], pc[2], target) : print_formatted(args, pc[1], pc[2], target);
            release_all(args, top), top = args, pc += 3;
            break;
        }
        case OP_GETLINE: {
            int status = get_line(m, pc[1], pc[1] ? *--top : ABSENT, pc[2]);
            if (!pc[2]) *top++ = from_number(status);
            pc += 3;
            break;
        }
        case OP_BUILTIN: {
            value *args = top - pc[2], result = ((const builtin *)pc[1])->run(args, pc[2]);
            release_all(args, top), top = args, *top++ = result, pc += 3;
            break;
        }
        case OP_CALL_INDIRECT: {
            string *name = as_string(--top);
            count = pc[1], pc += 2;
            callee = find_function(name->text);
            value result = callee ? ABSENT : call_builtin_named(name->text, top - count, count);
            release_string(name);
            if (callee) goto call;
            release_all(top - count, top), top -= count, *top++ = result;
            break;
        }
        case OP_CALL:
            callee = (const function *)pc[1], count = pc[2], pc += 3;
        call:
            NC_APPEND(m->frames, (frame){pc, locals - m->stack});
            if (UNLIKELY(top + callee->parameters.count > m->limit)) {
                size_t used = top - m->stack;
                make_room(m, used, callee->parameters.count);
                top = m->stack + used;
            }
            locals = top - count, top = fit_arguments(callee, locals, count);
            pc = program.code.items + callee->entry;
            break;
        case OP_UNDEFINED: fatal("function `%s' not defined", ((const function *)pc[1])->name);
        case OP_RETURN: {
            // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): only functions return
            frame caller = m->frames.items[--m->frames.count];
            value result = *--top;
            release_all(locals, top), top = locals, *top++ = result;
            locals = m->stack + caller.base, pc = caller.return_to;
            break;
        }
        case OP_NEXT:
            check_next(pc[1]);
            release_all(m->stack, top), top = m->stack, m->frames.count = 0;
            if (running_rule == BEGINFILE_RULE) return UNTYPED;
            if (pc[1]) finish_main_file();
            pc = program.code.items + program.entries[MAIN_RULE];
            break;
        case OP_EXIT:
            if (pc[1]) exit_status = (int)(to_integer(top[-1]) & 0xFF);
            finish_program();
        case OP_STOP: return top > m->stack ? top[-1] : ABSENT;
        default: __builtin_unreachable();
        }
    }
}

/* `callee` is NULL for rules. */
static value run_nested(int32_t entry, const function *callee, const value *args, size_t count) {
    if (nc_stack_is_low((uintptr_t)__builtin_frame_address(0))) fatal("comparison functions are nested too deeply");
    machine *outer = current;
    const int32_t *was_running = running;
    if (!outer->inner) outer->inner = nc_allocate(1, sizeof *outer);
    machine *m = current = outer->inner;
    size_t needed = callee ? count + callee->parameters.count : 0;
    if (!m->stack || m->stack + needed > m->limit) make_room(m, 0, needed);
    for (size_t i = 0; i < count; i++) m->stack[i] = retain(args[i]);
    if (callee) NC_APPEND(m->frames, (frame){program.code.items, 0});
    value result = execute(m, program.code.items + entry, callee ? fit_arguments(callee, m->stack, count) : m->stack);
    current = outer, running = was_running;
    return result;
}

value call_function(const function *callee, const value *args, size_t count) {
    return run_nested(callee->entry, callee, args, count);
}

outcome run_rules(rule_kind kind) {
    if (kind != MAIN_RULE && !program.has_rule[kind]) return FINISHED;
    rule_kind outer = running_rule;
    running_rule = kind;
    value result = run_nested(program.entries[kind], NULL, NULL, 0);
    running_rule = outer;
    return result == ABSENT ? FINISHED : SKIPPED_FILE;
}

void finish_program(void) {
    abandon_main_input();
    end_inplace(true);
    if (!end_has_begun) end_has_begun = true, run_rules(END_RULE);
    close_all_streams();
    nc_exit(exit_status);
}
