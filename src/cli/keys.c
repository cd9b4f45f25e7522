#include "cli/keys.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/utf8.h"

enum { ESCAPE = 0x1B, RUBOUT = 0x7F, SEQUENCE_MS = 200 };

/* What follows the escape character. */
static const struct {
    const char *text;
    int32_t key;
} sequences[] = {
    {"[A", NC_CONTROL('P')},     {"OA", NC_CONTROL('P')},   {"[B", NC_CONTROL('N')},      {"OB", NC_CONTROL('N')},
    {"[C", NC_CONTROL('F')},     {"OC", NC_CONTROL('F')},   {"[D", NC_CONTROL('B')},      {"OD", NC_CONTROL('B')},
    {"[H", NC_CONTROL('A')},     {"OH", NC_CONTROL('A')},   {"[1~", NC_CONTROL('A')},     {"[7~", NC_CONTROL('A')},
    {"[F", NC_CONTROL('E')},     {"OF", NC_CONTROL('E')},   {"[4~", NC_CONTROL('E')},     {"[8~", NC_CONTROL('E')},
    {"[3~", NC_KEY_DELETE},      {"\x7F", NC_CONTROL('W')}, {"b", NC_KEY_WORD_LEFT},      {"[1;5D", NC_KEY_WORD_LEFT},
    {"[1;3D", NC_KEY_WORD_LEFT}, {"f", NC_KEY_WORD_RIGHT},  {"[1;5C", NC_KEY_WORD_RIGHT}, {"[1;3C", NC_KEY_WORD_RIGHT},
};

int nc_key_read_byte(int timeout_ms) {
    for (unsigned char byte;;) {
        int ready = poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, timeout_ms);
        if (ready == 0) return NC_KEY_UNKNOWN;
        ssize_t got = ready < 0 ? -1 : read(STDIN_FILENO, &byte, 1);
        if (got == 1) return byte;
        if (got == 0 || (errno != EINTR && errno != EAGAIN)) return NC_KEY_CLOSED;
    }
}

static int32_t read_sequence(void) {
    char text[16] = "";
    for (size_t len = 0; len < sizeof text - 1; len++) {
        int byte = nc_key_read_byte(SEQUENCE_MS);
        if (byte < 0) return byte;
        text[len] = (char)byte;
        if (len == 0 ? byte != '[' && byte != 'O' : byte >= '@') break;
    }
    for (size_t i = 0; i < NC_COUNT(sequences); i++)
        if (strcmp(text, sequences[i].text) == 0) return sequences[i].key;
    return NC_KEY_UNKNOWN;
}

static int32_t read_character(int first) {
    char bytes[4] = {(char)first};
    size_t len = 1 + (first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0);
    for (size_t i = 1; i < len; i++) {
        int byte = nc_key_read_byte(SEQUENCE_MS);
        if (byte < 0) return byte;
        bytes[i] = (char)byte;
    }
    uint32_t point;
    return nc_utf8_decode(&point, (nacre_str){bytes, len}) ? (int32_t)point : NC_KEY_UNKNOWN;
}

int32_t nc_key_read(void) {
    int byte = nc_key_read_byte(-1);
    if (byte == ESCAPE) return read_sequence();
    if (byte == RUBOUT) return NC_CONTROL('H');
    return byte < 0 ? byte : read_character(byte);
}
