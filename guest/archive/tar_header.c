/* Headers: POSIX's ustar and pax, and GNU's. */
#include <stdio.h>

#include "archive/tar.h"

enum { LONG_NAME = 'L', LONG_LINK = 'K', EXTENDED = 'x', GLOBAL = 'g', SPARSE = 'S', EXTENSION_MAX = 1 << 24 };

typedef struct {
    char name[100], mode[8], ids[2][8], size[12], time[12], checksum[8], type, link[100], magic[8];
    char owners[2][32], device[2][8], prefix[155], unused[12];
} header;

_Static_assert(sizeof(header) == TAR_BLOCK, "a header is a block");

#define GNU_MAGIC "ustar  "
#define POSIX_MAGIC \
    "ustar\0"       \
    "00"

static int64_t checksum_of(header h, bool is_signed) {
    int64_t sum = 0;
    memset(h.checksum, ' ', sizeof h.checksum);
    for (const char *at = (const char *)&h; at < (const char *)(&h + 1); at++)
        sum += is_signed ? (signed char)*at : (unsigned char)*at;
    return sum;
}

/* Reading */

/* Octal, or after a byte with its top bit set, binary. Returns false if it is neither. */
static bool read_number(int64_t *out, const char *field, size_t size) {
    uint64_t value = (field[0] & 0xC0) == 0xC0 ? UINT64_MAX : 0;
    size_t at = 0;
    if (field[0] & 0x80) {
        while (++at < size) value = value << 8 | (unsigned char)field[at];
    } else {
        while (at < size && field[at] == ' ') at++;
        for (; at < size && field[at] >= '0' && field[at] <= '7'; at++) value = value << 3 | (field[at] & 7);
    }
    *out = (int64_t)value;
    return at == size || !field[at] || field[at] == ' ';
}
#define READ_NUMBER(out, field) read_number(out, field, sizeof(field))
#define READ_TEXT(field) nc_duplicate(field, strnlen(field, sizeof(field)))

static bool read_block(header *h) {
    size_t len = 0;
    for (nc_span bytes; len < TAR_BLOCK && (bytes = nc_tar_read(TAR_BLOCK - len)).len; len += bytes.len)
        memcpy((char *)h + len, bytes.ptr, bytes.len);
    if (nc_tar_position() < TAR_BLOCK && (len || !strchr("ru", nc_tar.operation)))
        nc_warn("This does not look like a tar archive"), nc_tar_status = TAR_FAILURE;
    if (len && len < TAR_BLOCK && nc_tar_status != TAR_FAILURE) nc_warn("Unexpected EOF in archive"), nc_tar_give_up();
    return len == TAR_BLOCK;
}

static bool is_valid(const header *h, tar_member *m) {
    int64_t sum, mode;
    if (!READ_NUMBER(&sum, h->checksum) || (sum != checksum_of(*h, false) && sum != checksum_of(*h, true)))
        return false;
    if (!READ_NUMBER(&mode, h->mode) || !READ_NUMBER(&m->size, h->size) || m->size < 0) return false;
    m->mode = (mode_t)mode & 07777;
    for (int i = 0; i < 2; i++) READ_NUMBER(&m->owners[i].id, h->ids[i]), READ_NUMBER(&m->device[i], h->device[i]);
    return READ_NUMBER(&m->time.tv_sec, h->time);
}

/* Passes over damage, and returns false at the end. */
static bool find_header(header *h, tar_member *m) {
    static const header zeros;
    for (bool is_lost = false; read_block(h);) {
        if (memcmp(h, &zeros, TAR_BLOCK) == 0) {
            if (nc_tar.ignores_zeros) continue;
            return false;
        }
        if (is_valid(h, m)) return true;
        if (nc_tar_position() == TAR_BLOCK) nc_warn("This does not look like a tar archive");
        if (!is_lost) nc_warn("Skipping to next header");
        is_lost = true, nc_tar_status = TAR_FAILURE;
    }
    return false;
}

static void add_to_buffer(nc_span bytes, void *buffer) { nc_buffer_add(buffer, bytes.ptr, bytes.len); }

static void read_extension(nc_buffer *out, int64_t size) {
    if (size > EXTENSION_MAX - (int64_t)out->len) nc_warn("An extended header is too large"), nc_tar_give_up();
    nc_tar_read_data(size, add_to_buffer, out);
}

static void set_text(char **slot, const char *text, size_t len) {
    free(*slot);
    *slot = nc_duplicate(text, len);
}

static bool apply_record(tar_member *m, const char *key, const char *value, size_t len) {
    int side = *key == 'g';
    if (nc_starts_with(key, "path=") || nc_starts_with(key, "GNU.sparse.name=")) set_text(&m->name, value, len);
    if (nc_starts_with(key, "linkpath=")) set_text(&m->link, value, len);
    if (nc_starts_with(key, "uname=") || nc_starts_with(key, "gname="))
        set_text((char **)&m->owners[side].name, value, len);
    if (nc_starts_with(key, "uid=") || nc_starts_with(key, "gid=")) m->owners[side].id = strtoll(value, NULL, 10);
    if (nc_starts_with(key, "GNU.sparse.")) m->type = SPARSE;
    if (nc_starts_with(key, "size=")) m->size = strtoll(value, NULL, 10);
    if (nc_starts_with(key, "mtime=")) {
        char *end;
        m->time = (struct timespec){strtoll(value, &end, 10)};
        for (long scale = 100000000; *end && *end != '\n' && scale && *++end >= '0' && *end <= '9'; scale /= 10)
            m->time.tv_nsec += (*end - '0') * scale;
    }
    return m->size >= 0;
}

/* Each is "LENGTH KEY=VALUE\n". */
static void apply_records(tar_member *m, nc_buffer *records) {
    for (char *at = nc_buffer_string(records), *end = at + records->len; at < end && *at;) {
        char *key;
        long len = strtol(at, &key, 10);
        char *last = len > 0 && len <= end - at ? at + len - 1 : at;
        char *equals = key < last && *key == ' ' && *last == '\n' ? memchr(key, '=', (size_t)(last - key)) : NULL;
        if (!equals || !apply_record(m, key + 1, equals + 1, (size_t)(last - equals - 1)))
            nc_warn("Malformed extended header"), nc_tar_give_up();
        at = last + 1;
    }
}

static void take_fields(tar_member *m, const header *h) {
    bool has_prefix = *h->prefix && memcmp(h->magic, POSIX_MAGIC, 6) == 0;
    m->type = !h->type || h->type == '7' ? TAR_FILE : h->type;
    m->name = has_prefix ? nc_format("%.155s/%.100s", h->prefix, h->name) : READ_TEXT(h->name);
    m->link = READ_TEXT(h->link);
    for (int i = 0; i < 2; i++) m->owners[i].name = READ_TEXT(h->owners[i]);
}

bool nc_tar_read_header(tar_member *m) {
    static const char kinds[] = {LONG_NAME, LONG_LINK, EXTENDED, GLOBAL, 0};
    static nc_buffer extensions[4];
    static tar_member last;
    free(last.name), free(last.link), free((char *)last.owners[0].name), free((char *)last.owners[1].name);
    *m = last = (tar_member){0};
    extensions[0].len = extensions[1].len = extensions[2].len = 0;
    header h;
    for (const char *kind;; read_extension(&extensions[kind - kinds], m->size)) {
        if (!find_header(&h, m)) return false;
        if (!h.type || !(kind = strchr(kinds, h.type))) break;
    }
    take_fields(m, &h);
    for (int i = 0; i < 2; i++)
        if (extensions[i].len) set_text(i ? &m->link : &m->name, extensions[i].ptr, extensions[i].len);
    apply_records(m, &extensions[3]), apply_records(m, &extensions[2]);
    if (m->type == SPARSE)
        nc_warn("%s: sparse files are not supported in this sandbox", nc_tar_quote(m->name)), nc_tar_give_up();
    if (m->type == TAR_FILE && *m->name && m->name[strlen(m->name) - 1] == '/' && !m->size) m->type = TAR_FOLDER;
    if (m->type == TAR_FOLDER || m->type == TAR_HARD_LINK) m->size = 0;
    last = *m;
    return true;
}

/* Writing */

static void write_number(char *field, size_t size, int64_t value) {
    bool is_octal = value >= 0 && !(value >> 3 * (size - 1));
    for (size_t at = size - is_octal; at--; value >>= is_octal ? 3 : 8)
        field[at] = (char)(is_octal ? '0' + (value & 7) : value);
    if (!is_octal) field[0] |= (char)0x80;
}
#define WRITE_NUMBER(field, value) write_number(field, sizeof(field), value)
#define WRITE_TEXT(field, text, room) memcpy(field, text, strnlen(text, room))

static void write_block(const tar_member *m, size_t prefix_len) {
    header h = {.type = m->type};
    memcpy(h.prefix, m->name, prefix_len);
    WRITE_TEXT(h.name, m->name + prefix_len + !!prefix_len, sizeof h.name);
    WRITE_TEXT(h.link, m->link, sizeof h.link);
    WRITE_NUMBER(h.mode, m->mode), WRITE_NUMBER(h.size, m->size), WRITE_NUMBER(h.time, m->time.tv_sec);
    for (int i = 0; i < 2; i++) {
        WRITE_NUMBER(h.ids[i], m->owners[i].id);
        WRITE_TEXT(h.owners[i], m->owners[i].name, sizeof h.owners[i] - 1);
    }
    memcpy(h.magic, nc_tar.format == TAR_GNU ? GNU_MAGIC : POSIX_MAGIC, sizeof h.magic);
    write_number(h.checksum, sizeof h.checksum - 1, checksum_of(h, false));
    h.checksum[7] = ' ';
    nc_tar_write((const char *)&h, sizeof h);
}

static void write_extension(char type, const char *text, size_t len) {
    const char *owner = nc_tar.has_numeric_owners ? "" : "root";
    write_block(
        &(tar_member){
            type, type == EXTENDED ? "./PaxHeaders/member" : "././@LongLink", "", {{owner}, {owner}}, 0644, len},
        0);
    nc_tar_write(text, len);
    nc_tar_pad(TAR_BLOCK);
}

/* The length counts its own digits. */
static void add_record(nc_buffer *out, const char *key, const char *value) {
    size_t rest = strlen(key) + strlen(value) + 3, len = rest;
    while (len != rest + (size_t)snprintf(NULL, 0, "%zu", len)) len++;
    nc_buffer_addf(out, "%zu %s=%s\n", len, key, value);
}

static void write_records(const tar_member *m) {
    nc_buffer records = {0};
    add_record(&records, "path", m->name);
    if (*m->link) add_record(&records, "linkpath", m->link);
    write_extension(EXTENDED, records.ptr, records.len);
    free(records.ptr);
}

/* Returns how much of a long name goes in the prefix field, or 0 if it cannot be split. */
static size_t split_name(const char *name) {
    const header *h = NULL;
    size_t len = strlen(name), at = NC_MIN(len - 2, sizeof h->prefix);
    while (at && name[at] != '/') at--;
    return len - at - 1 <= sizeof h->name ? at : 0;
}

bool nc_tar_write_header(const tar_member *m) {
    const header *h = NULL;
    bool is_name_long = strlen(m->name) > sizeof h->name, is_link_long = strlen(m->link) > sizeof h->link;
    size_t prefix_len = is_name_long && nc_tar.format == TAR_USTAR ? split_name(m->name) : 0;
    if (nc_tar.format == TAR_USTAR && (is_link_long || (is_name_long && !prefix_len))) {
        nc_warn(is_link_long ? "%s: link name is too long; not dumped"
                             : "%s: file name is too long (cannot be split); not dumped",
                nc_tar_quote(is_link_long ? m->link : m->name));
        return nc_tar_status = TAR_FAILURE, false;
    }
    if (nc_tar.format == TAR_GNU && is_link_long) write_extension(LONG_LINK, m->link, strlen(m->link) + 1);
    if (nc_tar.format == TAR_GNU && is_name_long) write_extension(LONG_NAME, m->name, strlen(m->name) + 1);
    if (nc_tar.format == TAR_PAX && (is_link_long || is_name_long)) write_records(m);
    write_block(m, prefix_len);
    return true;
}
