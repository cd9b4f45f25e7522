#include "common/glob.h"
#include "files/ls.h"
#include "posix/posix.h"

enum { HALF_A_YEAR = 31556952 / 2, GAP = 2, NARROWEST_COLUMN = 3 };
#define DEFAULT_COLORS "di=01;34:ln=01;36:pi=33:cd=01;33:ex=01;32:su=37;41:sg=30;43:st=37;44:ow=34;42:tw=30;42"

typedef struct {
    const nc_ls_look *look;
    int inode_width, blocks_width, links_width, size_width;
    bool aligns_quotes; /* some name is quoted, so the others move one to the right */
} layout;

static nc_buffer line;

/* Returns the columns that it takes. */
static size_t add_name(const nc_ls_look *look, const char *name) {
    size_t start = line.len;
    nc_buffer_add_quoted(&line, name, look->quoting);
    if (look->hides_controls || look->quoting == NC_QUOTE_ESCAPE) {
        char *text = nc_duplicate(line.ptr + start, line.len - start), *end = text + line.len - start;
        line.len = start;
        uint32_t character;
        for (const char *at = text; at < end;) {
            at += nc_decode_char(&character, at, end);
            if (character == ' ' && look->quoting == NC_QUOTE_ESCAPE) nc_buffer_addc(&line, '\\');
            nc_buffer_add_char(&line, nc_char_width(character) < 0 ? '?' : character);
        }
        free(text);
    }
    return nc_text_width(line.ptr + start, line.len - start);
}

static bool is_quoted(const nc_ls_look *look, const char *name) {
    size_t start = line.len;
    nc_buffer_add_quoted(&line, name, look->quoting);
    bool result = line.len - start != strlen(name);
    line.len = start;
    return result;
}

/* `key` is two letters, or else a file's name to match against the patterns. The last setting wins. */
static const char *find_color(const char *key, bool is_name) {
    static NC_LIST(char *) settings;
    if (!settings.count) {
        const char *variable = getenv("LS_COLORS");
        char *all = nc_format("%s:%s", DEFAULT_COLORS, variable ? variable : "");
        for (char *setting; (setting = strsep(&all, ":"));)
            if (strchr(setting, '=')) NC_APPEND(settings, strsep(&setting, "="));
    }
    for (size_t i = settings.count; i--;) {
        const char *name = settings.items[i];
        if (is_name ? *name == '*' && nc_glob_matches(name, key, NC_GLOB_CASEFOLD) : nc_equal(name, key))
            return name + strlen(name) + 1;
    }
    return NULL;
}

static const char *color_key(const nc_ls_entry *entry) {
    mode_t mode = entry->status.st_mode;
    if (S_ISDIR(mode)) return mode & S_IWOTH ? mode & S_ISVTX ? "tw" : "ow" : mode & S_ISVTX ? "st" : "di";
    if (S_ISLNK(mode)) return find_color("or", false) && access(entry->path, F_OK) != 0 ? "or" : "ln";
    if (!S_ISREG(mode)) return S_ISFIFO(mode) ? "pi" : "cd";
    return mode & S_ISUID ? "su" : mode & S_ISGID ? "sg" : mode & 0111 ? "ex" : "fi";
}

static const char *color_of(const nc_ls_entry *entry) {
    const char *key = color_key(entry), *color = nc_equal(key, "fi") ? find_color(entry->name, true) : NULL;
    if (!color) color = find_color(key, false);
    return color && color[strspn(color, "0")] ? color : NULL;
}

static size_t add_mark(const nc_ls_look *look, mode_t mode) {
    const char *mark = nc_type_mark(mode);
    if (!look->indicator || (look->indicator == 'p' && *mark != '/') || (look->indicator == 'f' && *mark == '*'))
        return 0;
    nc_buffer_adds(&line, mark);
    return strlen(mark);
}

static size_t add_colored_name(const layout *shape, const nc_ls_entry *entry) {
    static bool has_reset;
    const char *color = shape->look->has_colors ? color_of(entry) : NULL;
    bool is_padded = shape->aligns_quotes && !is_quoted(shape->look, entry->name);
    if (is_padded) nc_buffer_addc(&line, ' ');
    if (color) nc_buffer_addf(&line, "%s\033[%sm", has_reset ? "" : "\033[0m", color), has_reset = true;
    size_t width = is_padded + add_name(shape->look, entry->name);
    if (color) nc_buffer_adds(&line, "\033[0m");
    return width;
}

static const char *number_text(const nc_ls_entry *entry, uint64_t number, const nc_size_style *style) {
    static char text[NC_NUMBER_MAX + 4];
    return entry->is_unknown ? "?" : nc_size_text(text, number, style ? style : &(nc_size_style){1});
}

static const char *blocks_text(const nc_ls_look *look, const nc_ls_entry *entry) {
    return number_text(entry, (uint64_t)entry->status.st_blocks * 512, &look->block_style);
}

static size_t add_prefix(const layout *shape, const nc_ls_entry *entry) {
    size_t start = line.len;
    if (shape->look->shows_inode)
        nc_buffer_addf(&line, "%*s ", shape->inode_width, number_text(entry, entry->status.st_ino, NULL));
    if (shape->look->shows_blocks) nc_buffer_addf(&line, "%*s ", shape->blocks_width, blocks_text(shape->look, entry));
    return line.len - start;
}

/* Makes `line` the entry, and returns its width. */
static size_t describe_briefly(const layout *shape, const nc_ls_entry *entry) {
    line.len = 0;
    size_t width = add_prefix(shape, entry);
    width += add_colored_name(shape, entry);
    return width + add_mark(shape->look, entry->status.st_mode);
}

static void add_date(const nc_ls_look *look, const nc_ls_entry *entry) {
    struct timespec time = nc_ls_time(look, &entry->status), now = nc_current_time();
    bool is_recent = time.tv_sec > now.tv_sec - HALF_A_YEAR && nc_compare_times(time, now) <= 0;
    size_t start = line.len;
    nc_add_time(&line, is_recent ? look->recent_time_format : look->old_time_format, time);
    if (entry->is_unknown && line.len > start) {
        memset(line.ptr + start, ' ', line.len - start);
        line.ptr[line.len - 1] = '?';
    }
    nc_buffer_addc(&line, ' ');
}

static void describe_fully(const layout *shape, const nc_ls_entry *entry) {
    const nc_ls_look *look = shape->look;
    const struct stat *status = &entry->status;
    line.len = 0;
    add_prefix(shape, entry);
    nc_buffer_addf(&line, entry->is_unknown ? "%.1s????????? " : "%s ", nc_mode_text(status->st_mode));
    nc_buffer_addf(&line, "%*s ", shape->links_width, number_text(entry, status->st_nlink, NULL));
    for (int i = !look->hides_owner + !look->hides_group + look->shows_author; i > 0; i--)
        nc_buffer_addf(&line, "%-4s ",
                       look->is_numeric || entry->is_unknown ? number_text(entry, NC_USER_ID, NULL) : NC_USER_NAME);
    nc_buffer_addf(&line, "%*s ", shape->size_width, number_text(entry, (uint64_t)status->st_size, &look->size_style));
    add_date(look, entry);
    add_colored_name(shape, entry);
    char *target = S_ISLNK(status->st_mode) && !entry->is_unknown ? nc_link_target(entry->path) : NULL;
    struct stat behind;
    if (target) nc_buffer_adds(&line, " -> "), add_name(look, target);
    if (!S_ISLNK(status->st_mode)) add_mark(look, status->st_mode);
    if (target && look->indicator != 'p' && stat(entry->path, &behind) == 0) add_mark(look, behind.st_mode);
    free(target);
}

static void widen(int *width, const char *text) { *width = NC_MAX(*width, (int)strlen(text)); }

static layout measure(layout shape, const nc_ls_entry *entries, size_t count) {
    const nc_ls_look *look = shape.look;
    bool may_align =
        look->quoting == NC_QUOTE_SHELL || look->quoting == NC_QUOTE_SHELL_ESCAPE || look->quoting == NC_QUOTE_C_MAYBE;
    for (const nc_ls_entry *entry = entries; entry < entries + count && look->format != 'm'; entry++) {
        if (look->shows_inode) widen(&shape.inode_width, number_text(entry, entry->status.st_ino, NULL));
        if (look->shows_blocks) widen(&shape.blocks_width, blocks_text(look, entry));
        if (may_align && look->format != '1') shape.aligns_quotes |= is_quoted(look, entry->name);
        if (look->format != 'l') continue;
        widen(&shape.links_width, number_text(entry, entry->status.st_nlink, NULL));
        widen(&shape.size_width, number_text(entry, (uint64_t)entry->status.st_size, &look->size_style));
    }
    return shape;
}

static void print_flowing(const layout *shape, const nc_ls_entry *entries, size_t count, char separator) {
    for (size_t i = 0, column = 0; i < count; i++) {
        size_t width = describe_briefly(shape, &entries[i]);
        bool fits = !shape->look->width || column + width + GAP < shape->look->width;
        if (i) nc_putc(separator), nc_putc(fits ? ' ' : shape->look->terminator), column = fits ? column + GAP : 0;
        nc_put(line.ptr, line.len);
        column += width;
    }
    nc_putc(shape->look->terminator);
}

static bool columns_fit(const nc_ls_look *look, size_t *columns, size_t across, const size_t *widths, size_t count) {
    size_t rows = (count + across - 1) / across, total = across * NARROWEST_COLUMN;
    for (size_t i = 0; i < across; i++) columns[i] = NARROWEST_COLUMN;
    for (size_t i = 0; i < count; i++) {
        size_t column = (look->format == 'x' ? i : i / rows) % across,
               width = widths[i] + (column + 1 < across ? GAP : 0);
        if (width <= columns[column]) continue;
        total += width - columns[column];
        columns[column] = width;
        if (total >= look->width) return false;
    }
    return true;
}

static void move_right(size_t from, size_t to, size_t tab) {
    while (from < to) {
        bool uses_tab = tab && to / tab > (from + 1) / tab;
        nc_putc(uses_tab ? '\t' : ' ');
        from += uses_tab ? tab - from % tab : 1;
    }
}

static void print_columns(const layout *shape, const nc_ls_entry *entries, size_t count) {
    nc_ls_look plain = *shape->look;
    plain.has_colors = false;
    layout measuring = *shape;
    measuring.look = &plain;
    size_t *widths = nc_allocate(count, sizeof *widths), *columns = nc_allocate(count, sizeof *columns);
    for (size_t i = 0; i < count; i++) widths[i] = describe_briefly(&measuring, &entries[i]);
    size_t across = NC_MIN(count, (plain.width + NARROWEST_COLUMN - 1) / NARROWEST_COLUMN);
    while (across > 1 && !columns_fit(&plain, columns, across, widths, count)) across--;
    size_t rows = (count + across - 1) / across;
    for (size_t row = 0; row < rows; row++) {
        for (size_t column = 0, start = 0, position = 0; column < across; start += columns[column++]) {
            size_t i = plain.format == 'x' ? row * across + column : column * rows + row;
            if (i >= count) break;
            move_right(position, start, plain.tab_size);
            position = start + describe_briefly(shape, &entries[i]);
            nc_put(line.ptr, line.len);
        }
        nc_putc(plain.terminator);
    }
    free(widths), free(columns);
}

void nc_ls_print(const nc_ls_look *look, const nc_ls_entry *entries, size_t count, const nc_ls_entry *others,
                 size_t other_count) {
    if (!count) return;
    layout shape = measure(measure((layout){look}, entries, count), others, other_count);
    if (look->format == '1' || look->format == 'l') {
        for (size_t i = 0; i < count; i++) {
            if (look->format == 'l')
                describe_fully(&shape, &entries[i]);
            else
                describe_briefly(&shape, &entries[i]);
            nc_put(line.ptr, line.len);
            nc_putc(look->terminator);
        }
    } else if (look->format == 'm' || !look->width) {
        print_flowing(&shape, entries, count, look->format == 'm' ? ',' : ' ');
    } else {
        print_columns(&shape, entries, count);
    }
}

void nc_ls_print_heading(const nc_ls_look *look, const char *path) {
    line.len = 0;
    add_name(look, path);
    nc_printf("%s:\n", nc_buffer_string(&line));
}
