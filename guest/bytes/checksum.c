/* sum, and the part of cksum that is like it. */
#include "bytes/checksum.h"

enum { CRC_POLYNOMIAL = 0x04C11DB7, SLICES = 4 };

/* crc_tables[n][b] is the remainder of byte b followed by n zero bytes. */
static uint32_t crc_tables[SLICES][256];

__attribute__((constructor)) static void fill_crc_tables(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte << 24;
        for (int bit = 0; bit < 8 * SLICES; bit++)
            crc_tables[bit / 8][byte] = crc = crc << 1 ^ (crc >> 31) * CRC_POLYNOMIAL;
    }
}

static uint32_t add_to_crc(uint32_t crc, const unsigned char *at, size_t len) {
    for (uint32_t word; len >= SLICES; at += SLICES, len -= SLICES) {
        memcpy(&word, at, sizeof word);
        crc = crc_tables[3][(crc >> 24 ^ word) & 255] ^ crc_tables[2][(crc >> 16 ^ word >> 8) & 255] ^
              crc_tables[1][(crc >> 8 ^ word >> 16) & 255] ^ crc_tables[0][(crc ^ word >> 24) & 255];
    }
    while (len--) crc = crc << 8 ^ crc_tables[0][crc >> 24 ^ *at++];
    return crc;
}

static uint32_t add_to_bsd(uint32_t sum, const unsigned char *at, size_t len) {
    while (len--) sum = ((sum >> 1 | sum << 15) + *at++) & 0xFFFF;
    return sum;
}

static uint32_t add_to_sysv(uint32_t sum, const unsigned char *at, size_t len) {
    while (len--) sum += *at++;
    return sum;
}

static void print_result(char kind, uint32_t sum, uint64_t size) {
    if (kind == 'b') return nc_printf("%05u %5llu", sum, (size + 1023) / 1024);
    if (kind == 's') {
        sum = (sum & 0xFFFF) + (sum >> 16);
        return nc_printf("%u %llu", (sum & 0xFFFF) + (sum >> 16), (size + 511) / 512);
    }
    for (uint64_t rest = size; rest; rest >>= 8) sum = add_to_crc(sum, &(unsigned char){(unsigned char)rest}, 1);
    nc_printf("%u %llu", ~sum, size);
}

int nc_print_checksums(nc_args *args, const char *algorithm, char terminator) {
    bool shows_names = args->count > 0;
    char kind = *algorithm;
    nc_default_to_stdin(args);
    for (int i = 0; i < args->count; i++) {
        nc_reader in;
        if (!nc_reader_open(&in, args->operands[i])) continue;
        uint32_t sum = 0;
        uint64_t size = 0;
        for (nc_span chunk; nc_read_chunk(&in, &chunk); size += chunk.len)
            sum = (kind == 'c'   ? add_to_crc
                   : kind == 'b' ? add_to_bsd
                                 : add_to_sysv)(sum, (const unsigned char *)chunk.ptr, chunk.len);
        if (!nc_reader_close(&in)) continue;
        print_result(kind, sum, size);
        if (shows_names) nc_printf(" %s", args->operands[i]);
        nc_putc(terminator);
    }
    return nc_status;
}

static const nc_option options[] = {{'r'}, {'s', "sysv"}, {0}};

static int sum_main(nc_args *args) {
    const char *algorithm = "bsd";
    for (int option; (option = nc_next_option(args));) algorithm = option == 's' ? "sysv" : "bsd";
    return nc_print_checksums(args, algorithm, '\n');
}

NC_COMMAND("sum", sum_main, options,
           "[-r | -s] [FILE]...\nPrint each FILE's checksum and blocks, as BSD (-r) or System V (-s) does.\n");
