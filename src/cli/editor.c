/* The line is always valid UTF-8, and is shown on one row, which scrolls sideways. */
#include "cli/editor.h"

#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>
#include <wchar.h>

#include "base/utf8.h"
#include "cli/keys.h"
#include "cli/output.h"
#include "cli/terminal.h"

enum { LONGEST_LINE = 16 << 20 };

typedef struct {
    nc_editor *editor;
    const char *prompt;
    nc_buf text, draft, killed; /* the draft is what had been typed when the history was entered */
    size_t cursor, first_shown;
    size_t history_index;
} line;

static size_t columns_at(const line *self, size_t at) {
    uint32_t point = 0;
    nc_utf8_decode(&point, nc_str_from(nc_buf_str(&self->text), at));
    int columns = wcwidth((wchar_t)point);
    return columns < 0 ? 1 : (size_t)columns;
}

/* Combining marks go with the character before them. */
static bool starts_character(const line *self, size_t at) {
    return at == 0 || at == self->text.len || (!nc_utf8_continues(self->text.ptr[at]) && columns_at(self, at) > 0);
}

static size_t before(const line *self, size_t at) {
    while (at > 0 && !starts_character(self, --at)) continue;
    return at;
}

static size_t after(const line *self, size_t at) {
    while (at < self->text.len && !starts_character(self, ++at)) continue;
    return at;
}

static bool is_blank(const line *self, size_t at) { return self->text.ptr[at] == ' ' || self->text.ptr[at] == '\t'; }

static size_t word_before(const line *self, size_t at) {
    while (at > 0 && is_blank(self, at - 1)) at--;
    while (at > 0 && !is_blank(self, at - 1)) at--;
    return at;
}

static size_t word_after(const line *self, size_t at) {
    while (at < self->text.len && is_blank(self, at)) at++;
    while (at < self->text.len && !is_blank(self, at)) at++;
    return at;
}

/* Scrolls as little as brings the cursor into view, and returns its column. */
static size_t scroll(line *self, size_t room) {
    size_t first = self->cursor, column = 0;
    while (first > self->first_shown && column + columns_at(self, before(self, first)) < room) {
        first = before(self, first);
        column += columns_at(self, first);
    }
    self->first_shown = first;
    return column;
}

static void draw(line *self) {
    size_t indent = strlen(self->prompt), room = NC_MAX(nc_terminal_columns(), indent + 3) - indent;
    size_t column = indent + scroll(self, room);
    nc_buf row = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&row, "\r%s", self->prompt);
    for (size_t at = self->first_shown, used = 0; at < self->text.len && (used += columns_at(self, at)) < room;
         at = after(self, at))
        nc_buf_add(&row, is_blank(self, at) ? NC_LIT(" ") : (nacre_str){self->text.ptr + at, after(self, at) - at});
    nc_buf_addf(&row, "\x1B[K\r\x1B[%zuC", column);
    nc_output_write(NACRE_STDERR, nc_buf_str(&row));
    nc_buf_dispose(&row);
}

static void insert(line *self, nacre_str text) {
    size_t tail = self->text.len - self->cursor;
    if (text.len == 0 || !nc_buf_extend(&self->text, text.len)) return;
    char *at = self->text.ptr + self->cursor;
    memmove(at + text.len, at, tail);
    memcpy(at, text.ptr, text.len);
    self->cursor += text.len;
}

static void erase(line *self, size_t from, size_t to) {
    if (from == to || !self->text.ptr) return;
    memmove(self->text.ptr + from, self->text.ptr + to, self->text.len - to);
    nc_buf_truncate(&self->text, self->text.len - (to - from));
    self->cursor = from;
}

static void replace(nc_buf *buf, nacre_str text) {
    nc_buf_truncate(buf, 0);
    nc_buf_add(buf, text);
}

static void kill_text(line *self, size_t from, size_t to) {
    if (from < to) replace(&self->killed, (nacre_str){self->text.ptr + from, to - from});
    erase(self, from, to);
}

static void recall(line *self, size_t index) {
    const nc_editor *editor = self->editor;
    if (index > editor->history_count) return;
    if (self->history_index == editor->history_count) replace(&self->draft, nc_buf_str(&self->text));
    replace(&self->text, nc_buf_str(index == editor->history_count ? &self->draft : &editor->history[index]));
    self->history_index = index;
    self->cursor = self->text.len;
    self->first_shown = 0;
}

static void suspend(void) {
    nc_terminal_restore();
    kill(0, SIGTSTP);
    nc_terminal_make_raw();
}

static void press(line *self, int32_t key) {
    char bytes[4];
    switch (key) {
    case NC_CONTROL('A'): self->cursor = 0; break;
    case NC_CONTROL('E'): self->cursor = self->text.len; break;
    case NC_CONTROL('B'): self->cursor = before(self, self->cursor); break;
    case NC_CONTROL('F'): self->cursor = after(self, self->cursor); break;
    case NC_KEY_WORD_LEFT: self->cursor = word_before(self, self->cursor); break;
    case NC_KEY_WORD_RIGHT: self->cursor = word_after(self, self->cursor); break;
    case NC_CONTROL('H'): erase(self, before(self, self->cursor), self->cursor); break;
    case NC_CONTROL('D'):
    case NC_KEY_DELETE: erase(self, self->cursor, after(self, self->cursor)); break;
    case NC_CONTROL('K'): kill_text(self, self->cursor, self->text.len); break;
    case NC_CONTROL('U'): kill_text(self, 0, self->cursor); break;
    case NC_CONTROL('W'): kill_text(self, word_before(self, self->cursor), self->cursor); break;
    case NC_CONTROL('Y'): insert(self, nc_buf_str(&self->killed)); break;
    case NC_CONTROL('P'): recall(self, self->history_index - 1); break;
    case NC_CONTROL('N'): recall(self, self->history_index + 1); break;
    case NC_CONTROL('L'): nc_output_write(NACRE_STDERR, NC_LIT("\x1B[H\x1B[2J")); break;
    case NC_CONTROL('Z'): suspend(); break;
    default:
        if (key == '\t' || (key >= ' ' && (key < 0x80 || key > 0x9F)))
            insert(self, (nacre_str){bytes, nc_utf8_encode(bytes, (uint32_t)key)});
    }
}

static nc_line_outcome edit(line *self) {
    for (;;) {
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0) <= 0) draw(self); /* A paste is drawn once. */
        int32_t key = nc_key_read();
        if (key == '\n' || key == '\r') return NC_LINE_READ;
        if (key == NC_CONTROL('C')) return NC_LINE_INTERRUPTED;
        if (key == NC_KEY_CLOSED || (key == NC_CONTROL('D') && self->text.len == 0)) return NC_LINE_END;
        press(self, key);
    }
}

/* Leaves the whole line on the screen, however many rows that takes. */
static void draw_finished(const line *self, nc_line_outcome outcome) {
    nc_buf rows = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_addf(&rows, "\r\x1B[K%s%s%s\n", self->prompt, nc_buf_str(&self->text).ptr,
                outcome == NC_LINE_INTERRUPTED ? "^C" : "");
    nc_output_write(NACRE_STDERR, nc_buf_str(&rows));
    nc_buf_dispose(&rows);
}

static void remember(nc_editor *editor, nacre_str text) {
    nc_buf *history = editor->history;
    if (text.len == 0 || (editor->history_count && nc_str_eq(nc_buf_str(&history[editor->history_count - 1]), text)))
        return;
    if (editor->history_count == NC_HISTORY_MAX) {
        nc_buf_dispose(&history[0]);
        memmove(history, history + 1, --editor->history_count * sizeof *history);
    }
    history[editor->history_count] = nc_buf_make(NULL, SIZE_MAX);
    nc_buf_add(&history[editor->history_count++], text);
}

/* For a terminal that cannot move its cursor. It still has the kernel's own editing. */
static nc_line_outcome read_plain(nc_buf *out, const char *prompt) {
    nc_output_write(NACRE_STDERR, nacre_cstr(prompt));
    int byte;
    while ((byte = nc_key_read_byte(-1)) >= 0 && byte != '\n') nc_buf_addc(out, (char)byte);
    if (byte == '\n') nc_output_note_echo();
    return byte == '\n' ? NC_LINE_READ : NC_LINE_END;
}

nc_line_outcome nc_editor_read(nc_buf *out, nc_editor *editor, const char *prompt) {
    nc_output_end_line();
    if (!nc_terminal_make_raw()) return read_plain(out, prompt);
    if (!setlocale(LC_CTYPE, "C.UTF-8")) (void)setlocale(LC_CTYPE, ""); /* for the widths of characters */
    nc_buf empty = nc_buf_make(NULL, LONGEST_LINE);
    line self = {editor, prompt, empty, empty, empty, .history_index = editor->history_count};
    nc_line_outcome outcome = edit(&self);
    nc_terminal_restore();
    draw_finished(&self, outcome);
    if (outcome == NC_LINE_READ) remember(editor, nc_buf_str(&self.text));
    nc_buf_add(out, nc_buf_str(&self.text));
    if (self.text.status != NACRE_OK) out->status = self.text.status;
    nc_buf_dispose(&self.text);
    nc_buf_dispose(&self.draft);
    nc_buf_dispose(&self.killed);
    return outcome;
}

void nc_editor_dispose(nc_editor *editor) {
    while (editor->history_count) nc_buf_dispose(&editor->history[--editor->history_count]);
}
