/* Running a sed script. */
#include "posix/posix.h"
#include "search/sed.h"

/* What a, r and R leave to be written at the end of the cycle. */
typedef struct {
    const char *path; /* or NULL for text */
    size_t start, len;
} appendix;

typedef struct {
    nc_sed_script *script;
    const nc_sed_options *options;
    nc_sed_stream stream;
    nc_sed_space pattern, hold;
    nc_buffer scratch, appended_text;
    NC_LIST(appendix) appendices;
    nc_regex *last_regex;
    bool has_replaced;
    int exit_status;
} machine;

typedef enum { GO_ON, END_CYCLE, DELETE, RESTART, QUIT, QUIT_SILENTLY } outcome;

static nc_span span_of(const nc_buffer *buffer) {
    return buffer->ptr ? (nc_span){buffer->ptr, buffer->len} : nc_span_of("");
}

/* Returns the writer, at the start of a line. */
static inline nc_writer *settled(const machine *m, nc_sed_output *output) {
    if (output->owes_delimiter) nc_writec(output->writer, m->options->delimiter);
    output->owes_delimiter = false;
    return output->writer;
}

static inline void write_line(const machine *m, nc_sed_output *output, nc_span text, bool is_terminated) {
    nc_writer *writer = settled(m, output);
    nc_write(writer, text.ptr, text.len);
    if (is_terminated) nc_writec(writer, m->options->delimiter);
    output->owes_delimiter = !is_terminated;
    if (writer->fd == 2) nc_flush();
    if (m->options->is_unbuffered || writer->fd == 2) nc_writer_flush(writer);
}

static inline void write_pattern(const machine *m, nc_sed_output *output) {
    write_line(m, output, span_of(&m->pattern.text), m->pattern.is_terminated);
}

static const char *end_of_first_line(const machine *m) {
    nc_span text = span_of(&m->pattern.text);
    return nc_find_byte(text.ptr, text.ptr + text.len, m->options->delimiter);
}

static void write_first_line(const machine *m, nc_sed_output *output) {
    const char *stop = end_of_first_line(m);
    if (stop) write_line(m, output, (nc_span){m->pattern.text.ptr, stop - m->pattern.text.ptr}, true);
    if (!stop) write_pattern(m, output);
}

/* The text of i or c. */
static void write_text(machine *m, const nc_sed_command *command) {
    if (command->text.len) write_line(m, &m->stream.output, (nc_span){command->text.ptr, command->text.len - 1}, true);
}

/* What w wrote must be there for r, R and e to see. */
static void flush_files(const machine *m) {
    for (nc_sed_file *file = m->script->files; file; file = file->next)
        if (!file->is_input) nc_writer_flush(file->output.writer);
}

static bool open_quietly(const machine *m, nc_reader *in, const char *path) {
    flush_files(m);
    return nc_reader_try_open(in, nc_equal(path, "/dev/stdin") ? "-" : nc_equal(path, "-") ? "./-" : path);
}

static void copy_file(machine *m, const char *path) {
    nc_reader in;
    if (!open_quietly(m, &in, path)) return;
    for (nc_span chunk; nc_read_chunk(&in, &chunk);) nc_write(m->stream.output.writer, chunk.ptr, chunk.len);
    if ((errno = in.error)) nc_die_errno("read error on %s", path);
    nc_reader_close(&in);
}

static void append_text(machine *m, nc_span text) {
    NC_APPEND(m->appendices, (appendix){NULL, m->appended_text.len, text.len});
    nc_buffer_add(&m->appended_text, text.ptr, text.len);
}

static void append_line_of(machine *m, nc_sed_file *file) {
    nc_span line;
    if (!file->is_open) file->is_open = open_quietly(m, &file->reader, file->path);
    if (file->is_open && nc_read_line(&file->reader, &line, m->options->delimiter))
        append_text(m, (nc_span){line.ptr, line.len + file->reader.was_terminated});
}

static void write_appendices(machine *m) {
    for (size_t i = 0; i < m->appendices.count; i++) {
        appendix item = m->appendices.items[i];
        nc_writer *writer = settled(m, &m->stream.output);
        item.path ? copy_file(m, item.path) : nc_write(writer, m->appended_text.ptr + item.start, item.len);
    }
    m->appendices.count = m->appended_text.len = 0;
}

static bool is_line_zero(const nc_sed_address *address) { return address->kind == NC_SED_LINE && !address->number; }

/* With -s or -i, each file starts afresh. */
static void begin_input(machine *m) {
    for (size_t i = 0; i < m->script->commands.count; i++) {
        nc_sed_command *command = &m->script->commands.items[i];
        command->range = is_line_zero(&command->first) && command->last.kind ? NC_SED_IN_RANGE : NC_SED_BEFORE_RANGE;
    }
    for (nc_sed_file *file = m->script->files; file; file = file->next)
        if (file->is_open && file->reader.fd)
            file->is_open = false, file->reader.error = 0, nc_reader_close(&file->reader);
    m->hold.text.len = 0;
}

static inline bool read_line(machine *m) {
    if (m->appendices.count) write_appendices(m);
    if (!nc_sed_read(&m->stream, &m->pattern)) return false;
    if (m->stream.line_number == 1) begin_input(m);
    m->has_replaced = false;
    return true;
}

static inline nc_regex *use_regex(machine *m, nc_regex *regex) {
    if (regex) m->last_regex = regex;
    if (m->last_regex) return m->last_regex;
    nc_warn("-e expression #%zu, char 0: no previous regular expression", m->script->sources.count);
    nc_exit(NC_SED_BAD_SCRIPT);
}

static inline bool matches(machine *m, const nc_sed_address *address) {
    uint64_t line = m->stream.line_number;
    switch (address->kind) {
    case NC_SED_LINE: return line == NC_MAX(address->number, 1);
    case NC_SED_EVERY: return line >= address->number && (line - address->number) % address->step == 0;
    case NC_SED_LAST: return nc_sed_is_last(&m->stream);
    case NC_SED_REGEX: return nc_regex_test(use_regex(m, address->regex), m->pattern.text.ptr, m->pattern.text.len);
    default: return true;
    }
}

/* A range that starts at a line number starts late if the command did not see that line. */
static bool enters_range(machine *m, nc_sed_command *command) {
    const nc_sed_address *first = &command->first, *last = &command->last;
    uint64_t line = m->stream.line_number;
    if (first->kind == NC_SED_LINE ? command->range == NC_SED_AFTER_RANGE || line < first->number : !matches(m, first))
        return false;
    command->range_end = last->kind == NC_SED_LINE                     ? last->number
                         : last->kind == NC_SED_MULTIPLE && last->step ? line + last->step - line % last->step
                                                                       : line + last->step;
    return true;
}

static bool is_in_range(machine *m, nc_sed_command *command) {
    const nc_sed_address *last = &command->last;
    uint64_t line = m->stream.line_number;
    bool is_new = command->range != NC_SED_IN_RANGE;
    if (is_new && !enters_range(m, command)) return false;
    bool is_counted = last->kind == NC_SED_LINE || last->kind >= NC_SED_MORE;
    bool ends = is_counted ? line >= command->range_end : !(is_new && last->kind == NC_SED_REGEX) && matches(m, last);
    command->range = ends ? NC_SED_AFTER_RANGE : NC_SED_IN_RANGE;
    if (last->kind != NC_SED_LINE || line <= last->number) return true;
    return is_new && (command->first.kind != NC_SED_LINE || line == command->first.number);
}

static inline bool applies(machine *m, nc_sed_command *command) {
    bool is_match =
        !command->first.kind || (command->last.kind ? is_in_range(m, command) : matches(m, &command->first));
    return is_match != command->is_negated;
}

static inline void take_scratch(machine *m) {
    nc_buffer old = m->pattern.text;
    m->pattern.text = m->scratch;
    m->scratch = old;
}

/* Leaves the command's output in the scratch buffer. */
static void run_shell(machine *m, nc_buffer *command) {
    int ends[2];
    flush_files(m);
    nc_flush();
    pid_t pid = pipe(ends) == 0 ? nc_spawn_shell(nc_buffer_string(command), (int[]){0, ends[1], 2}) : -1;
    if (pid < 0) nc_die_errno("couldn't run a command");
    close(ends[1]);
    nc_reader in;
    nc_reader_init(&in, ends[0]);
    m->scratch.len = 0;
    for (nc_span chunk; nc_read_chunk(&in, &chunk);) nc_buffer_add(&m->scratch, chunk.ptr, chunk.len);
    nc_reader_close(&in);
    nc_wait_for(pid);
}

static void evaluate_pattern(machine *m) {
    run_shell(m, &m->pattern.text);
    if (m->scratch.len && m->scratch.ptr[m->scratch.len - 1] == m->options->delimiter) m->scratch.len--;
    take_scratch(m);
}

static void evaluate(machine *m, nc_sed_command *command) {
    if (!command->text.len) {
        evaluate_pattern(m);
        return;
    }
    run_shell(m, &command->text);
    nc_write(settled(m, &m->stream.output), span_of(&m->scratch).ptr, m->scratch.len);
}

static inline void substitute(machine *m, const nc_sed_command *command) {
    const nc_sed_substitution *s = command->substitution;
    if (!nc_sed_substitute(m->options, command, use_regex(m, s->regex), &m->scratch, span_of(&m->pattern.text))) return;
    take_scratch(m);
    m->has_replaced = true;
    if (s->prints_before_evaluating) write_pattern(m, &m->stream.output);
    if (s->evaluates) evaluate_pattern(m);
    if (s->prints) write_pattern(m, &m->stream.output);
    if (command->file) write_pattern(m, &command->file->output);
}

static void copy_space(const machine *m, nc_sed_space *to, const nc_sed_space *from, bool appends) {
    appends ? nc_buffer_addc(&to->text, m->options->delimiter) : (void)(to->text.len = 0);
    nc_buffer_add(&to->text, span_of(&from->text).ptr, from->text.len);
    to->is_terminated = from->is_terminated;
}

static void exchange(machine *m) {
    nc_sed_space old = m->pattern;
    m->pattern = m->hold;
    m->hold = old;
}

static outcome delete_first_line(machine *m) {
    const char *stop = end_of_first_line(m);
    if (!stop) return DELETE;
    nc_buffer *text = &m->pattern.text;
    text->len -= stop + 1 - text->ptr;
    memmove(text->ptr, stop + 1, text->len);
    return RESTART;
}

static outcome read_next(machine *m, bool appends) {
    if (nc_sed_is_last(&m->stream)) return appends && m->options->is_posix ? DELETE : END_CYCLE;
    if (!appends && !m->options->is_quiet) write_pattern(m, &m->stream.output);
    appends ? nc_buffer_addc(&m->pattern.text, m->options->delimiter) : (void)(m->pattern.text.len = 0);
    read_line(m);
    return GO_ON;
}

static void write_line_number(machine *m) {
    char digits[NC_NUMBER_MAX], *end = digits + sizeof digits, *start = nc_format_digits(end, m->stream.line_number);
    write_line(m, &m->stream.output, (nc_span){start, end - start}, true);
}

static inline outcome perform(machine *m, nc_sed_command *command) {
    nc_sed_output *output = &m->stream.output;
    switch (command->name) {
    case 's': substitute(m, command); break;
    case 'p': write_pattern(m, output); break;
    case 'P': write_first_line(m, output); break;
    case 'w': write_pattern(m, &command->file->output); break;
    case 'W': write_first_line(m, &command->file->output); break;
    case 'd': return DELETE;
    case 'D': return delete_first_line(m);
    case 'n':
    case 'N': return read_next(m, command->name == 'N');
    case 'g':
    case 'G': copy_space(m, &m->pattern, &m->hold, command->name == 'G'); break;
    case 'h':
    case 'H': copy_space(m, &m->hold, &m->pattern, command->name == 'H'); break;
    case 'x': exchange(m); break;
    case 'z': m->pattern.text.len = 0; break;
    case 'a': append_text(m, span_of(&command->text)); break;
    case 'i': write_text(m, command); break;
    case 'c':
        if (command->range != NC_SED_IN_RANGE) write_text(m, command);
        return DELETE;
    case 'r':
        if (is_line_zero(&command->first) && !command->last.kind) {
            copy_file(m, command->text.ptr);
        } else {
            NC_APPEND(m->appendices, (appendix){command->text.ptr});
        }
        break;
    case 'R': append_line_of(m, command->file); break;
    case 'y':
        nc_sed_translate(m->options, command->translation, &m->scratch, span_of(&m->pattern.text));
        take_scratch(m);
        break;
    case 'l':
        nc_sed_list(settled(m, output), span_of(&m->pattern.text),
                    command->number < 0 ? m->options->line_length : command->number, m->options->delimiter);
        break;
    case '=': write_line_number(m); break;
    case 'F': write_line(m, output, nc_span_of(m->stream.name), true); break;
    case 'e': evaluate(m, command); break;
    case 'q':
    case 'Q':
        m->exit_status = (int)(NC_MAX(command->number, 0) & 0xFF);
        return command->name == 'q' ? QUIT : QUIT_SILENTLY;
    }
    return GO_ON;
}

static inline outcome run_cycle(machine *m) {
    nc_sed_command *commands = m->script->commands.items;
    for (size_t next = 0, count = m->script->commands.count; next < count;) {
        nc_sed_command *command = &commands[next++];
        char name = command->name;
        if (!applies(m, command)) {
            if (name == '{') next = command->target;
        } else if (name == 'b' || name == 't' || name == 'T') {
            if (name == 'b' || m->has_replaced == (name == 't')) next = command->target;
            if (name != 'b') m->has_replaced = false;
        } else {
            outcome result = perform(m, command);
            if (result != GO_ON) return result;
        }
    }
    return END_CYCLE;
}

int nc_sed_run(nc_sed_script *script, char **paths) {
    static machine state;
    machine *m = &state;
    *m = (machine){
        script, &script->options, {&script->options, paths, .output = {&nc_stdout}}, .hold.is_terminated = true};
    for (outcome last = END_CYCLE; last < QUIT;) {
        if (last != RESTART && (m->pattern.text.len = 0, !read_line(m))) break;
        last = run_cycle(m);
        if ((last == END_CYCLE || last == QUIT) && !m->options->is_quiet) write_pattern(m, &m->stream.output);
        if (last == QUIT) settled(m, &m->stream.output), write_appendices(m);
    }
    nc_sed_close(&m->stream);
    flush_files(m);
    return nc_status ? nc_status : m->exit_status;
}
