/* MD5 (RFC 1321), SHA-1 and SHA-2 (FIPS 180-4) and SHA-3 (FIPS 202). WebAssembly is little-endian. */
#include "digest/digest.h"

#include <string.h>

enum { MD5, SHA1, SHA256, SHA512, SHA3 };

#define left32 __builtin_rotateleft32
#define left64 __builtin_rotateleft64
#define right32 __builtin_rotateright32
#define right64 __builtin_rotateright64

/* The fractions of the square roots and of the cube roots of the first primes. */
static const uint64_t square_roots[16] = {
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
    0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
    0xcbbb9d5dc1059ed8, 0x629a292a367cd507, 0x9159015a3070dd17, 0x152fecd8f70e5939,
    0x67332667ffc00b31, 0x8eb44a8768581511, 0xdb0c2e0d64f98fa7, 0x47b5481dbefa4fa4};
static const uint64_t cube_roots[80] = {
    0x428a2f98d728ae22, 0x7137449123ef65cd, 0xb5c0fbcfec4d3b2f, 0xe9b5dba58189dbbc, 0x3956c25bf348b538,
    0x59f111f1b605d019, 0x923f82a4af194f9b, 0xab1c5ed5da6d8118, 0xd807aa98a3030242, 0x12835b0145706fbe,
    0x243185be4ee4b28c, 0x550c7dc3d5ffb4e2, 0x72be5d74f27b896f, 0x80deb1fe3b1696b1, 0x9bdc06a725c71235,
    0xc19bf174cf692694, 0xe49b69c19ef14ad2, 0xefbe4786384f25e3, 0x0fc19dc68b8cd5b5, 0x240ca1cc77ac9c65,
    0x2de92c6f592b0275, 0x4a7484aa6ea6e483, 0x5cb0a9dcbd41fbd4, 0x76f988da831153b5, 0x983e5152ee66dfab,
    0xa831c66d2db43210, 0xb00327c898fb213f, 0xbf597fc7beef0ee4, 0xc6e00bf33da88fc2, 0xd5a79147930aa725,
    0x06ca6351e003826f, 0x142929670a0e6e70, 0x27b70a8546d22ffc, 0x2e1b21385c26c926, 0x4d2c6dfc5ac42aed,
    0x53380d139d95b3df, 0x650a73548baf63de, 0x766a0abb3c77b2a8, 0x81c2c92e47edaee6, 0x92722c851482353b,
    0xa2bfe8a14cf10364, 0xa81a664bbc423001, 0xc24b8b70d0f89791, 0xc76c51a30654be30, 0xd192e819d6ef5218,
    0xd69906245565a910, 0xf40e35855771202a, 0x106aa07032bbd1b8, 0x19a4c116b8d2d0c8, 0x1e376c085141ab53,
    0x2748774cdf8eeb99, 0x34b0bcb5e19b48a8, 0x391c0cb3c5c95a63, 0x4ed8aa4ae3418acb, 0x5b9cca4f7763e373,
    0x682e6ff3d6b2b8a3, 0x748f82ee5defb2fc, 0x78a5636f43172f60, 0x84c87814a1f0ab72, 0x8cc702081a6439ec,
    0x90befffa23631e28, 0xa4506cebde82bde9, 0xbef9a3f7b2c67915, 0xc67178f2e372532b, 0xca273eceea26619c,
    0xd186b8c721c0c207, 0xeada7dd6cde0eb1e, 0xf57d4f7fee6ed178, 0x06f067aa72176fba, 0x0a637dc5a2c898a6,
    0x113f9804bef90dae, 0x1b710b35131c471b, 0x28db77f523047d84, 0x32caab7b40c72493, 0x3c9ebe0a15c9bebc,
    0x431d67c49c100d4c, 0x4cc5d4becb3e42b6, 0x597f299cfc657e2a, 0x5fcb6fab3ad6faec, 0x6c44198c4a475817};
static const uint32_t sines[64] = {
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391};

static void mix_md5(nc_digest *digest, const uint8_t *block) {
    static const uint8_t shifts[4][4] = {{7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    uint32_t w[16], *state = digest->narrow, a = state[0], b = state[1], c = state[2], d = state[3];
    memcpy(w, block, sizeof w);
#pragma unroll
    for (int i = 0; i < 64; i++) {
        uint32_t mixed[] = {d ^ (b & (c ^ d)), c ^ (d & (b ^ c)), b ^ c ^ d, c ^ (b | ~d)};
        int word[] = {i, 5 * i + 1, 3 * i + 5, 7 * i};
        uint32_t next = b + left32(a + mixed[i / 16] + sines[i] + w[word[i / 16] % 16], shifts[i / 16][i % 4]);
        a = d, d = c, c = b, b = next;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
}

static void mix_sha1(nc_digest *digest, const uint8_t *block) {
    uint32_t w[16], *state = digest->narrow, a = state[0], b = state[1], c = state[2], d = state[3], e = state[4];
    memcpy(w, block, sizeof w);
#pragma unroll
    for (int i = 0; i < 80; i++) {
        uint32_t *word = &w[i % 16];
        *word =
            i < 16 ? __builtin_bswap32(*word) : left32(w[(i - 3) % 16] ^ w[(i - 8) % 16] ^ w[(i - 14) % 16] ^ *word, 1);
        uint32_t mixed[] = {(d ^ (b & (c ^ d))) + 0x5a827999, (b ^ c ^ d) + 0x6ed9eba1,
                            ((b & c) | (d & (b | c))) + 0x8f1bbcdc, (b ^ c ^ d) + 0xca62c1d6};
        uint32_t next = left32(a, 5) + mixed[i / 20] + e + *word;
        e = d, d = c, c = left32(b, 30), b = a, a = next;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e;
}

static void mix_sha256(nc_digest *digest, const uint8_t *block) {
    uint32_t w[64], *state = digest->narrow;
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6],
             h = state[7];
    memcpy(w, block, 16 * sizeof *w);
    for (int i = 0; i < 16; i++) w[i] = __builtin_bswap32(w[i]);
    for (int i = 16; i < 64; i++) {
        uint32_t x = w[i - 15], y = w[i - 2];
        w[i] = w[i - 16] + (right32(x, 7) ^ right32(x, 18) ^ x >> 3) + w[i - 7] +
               (right32(y, 17) ^ right32(y, 19) ^ y >> 10);
    }
#pragma unroll 8
    for (int i = 0; i < 64; i++) {
        uint32_t first = h + (right32(e, 6) ^ right32(e, 11) ^ right32(e, 25)) + (g ^ (e & (f ^ g))) +
                         (uint32_t)(cube_roots[i] >> 32) + w[i];
        uint32_t second = (right32(a, 2) ^ right32(a, 13) ^ right32(a, 22)) + ((a & b) | (c & (a | b)));
        h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e, state[5] += f, state[6] += g,
        state[7] += h;
}

static void mix_sha512(nc_digest *digest, const uint8_t *block) {
    uint64_t w[80], *state = digest->wide;
    uint64_t a = state[0], b = state[1], c = state[2], d = state[3], e = state[4], f = state[5], g = state[6],
             h = state[7];
    memcpy(w, block, 16 * sizeof *w);
    for (int i = 0; i < 16; i++) w[i] = __builtin_bswap64(w[i]);
    for (int i = 16; i < 80; i++) {
        uint64_t x = w[i - 15], y = w[i - 2];
        w[i] = w[i - 16] + (right64(x, 1) ^ right64(x, 8) ^ x >> 7) + w[i - 7] +
               (right64(y, 19) ^ right64(y, 61) ^ y >> 6);
    }
#pragma unroll 8
    for (int i = 0; i < 80; i++) {
        uint64_t first =
            h + (right64(e, 14) ^ right64(e, 18) ^ right64(e, 41)) + (g ^ (e & (f ^ g))) + cube_roots[i] + w[i];
        uint64_t second = (right64(a, 28) ^ right64(a, 34) ^ right64(a, 39)) + ((a & b) | (c & (a | b)));
        h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d, state[4] += e, state[5] += f, state[6] += g,
        state[7] += h;
}

/* All of a round but its constant. */
static void keccak_round(uint64_t *lanes) {
    uint64_t row[5];
    for (int x = 0; x < 5; x++) row[x] = lanes[x] ^ lanes[x + 5] ^ lanes[x + 10] ^ lanes[x + 15] ^ lanes[x + 20];
    for (int i = 0; i < 25; i++) lanes[i] ^= row[(i + 4) % 5] ^ left64(row[(i + 1) % 5], 1);
    uint64_t moving = lanes[1];
    for (int t = 0, x = 1, y = 0; t < 24; t++) {
        int next_y = (2 * x + 3 * y) % 5;
        x = y, y = next_y;
        uint64_t displaced = lanes[x + 5 * y];
        lanes[x + 5 * y] = left64(moving, (uint64_t)((t + 1) * (t + 2) / 2 % 64));
        moving = displaced;
    }
    for (int y = 0; y < 25; y += 5) {
        memcpy(row, lanes + y, sizeof row);
        for (int x = 0; x < 5; x++) lanes[y + x] = row[x] ^ (~row[(x + 1) % 5] & row[(x + 2) % 5]);
    }
}

static void mix_sha3(nc_digest *digest, const uint8_t *block) {
    for (size_t i = 0; i < digest->block_size; i++) ((uint8_t *)digest->wide)[i] ^= block[i];
    unsigned bits = 1; /* the shift register that gives the round constants */
    for (int round = 0; round < 24; round++) {
        keccak_round(digest->wide);
        for (int j = 0; j < 7; j++, bits = bits << 1 ^ (bits & 0x80 ? 0x171 : 0))
            digest->wide[0] ^= (uint64_t)(bits & 1) << ((1 << j) - 1);
    }
}

static void set_first_state(nc_digest *digest) {
    static const uint32_t counting[] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    if (digest->family <= SHA1) memcpy(digest->narrow, counting, sizeof counting);
    for (int i = 0; i < 8; i++) {
        if (digest->family == SHA256)
            digest->narrow[i] = (uint32_t)(digest->size == 32 ? square_roots[i] >> 32 : square_roots[i + 8]);
        if (digest->family == SHA512) digest->wide[i] = square_roots[digest->size == 48 ? i + 8 : i];
    }
    if (digest->family != SHA512 || digest->size != 32) return;
    /* SHA-512/256 starts from a digest of its own name. */
    uint8_t unused[NC_DIGEST_MAX];
    for (int i = 0; i < 8; i++) digest->wide[i] ^= 0xa5a5a5a5a5a5a5a5;
    nc_digest_add(digest, "SHA-512/256", strlen("SHA-512/256"));
    nc_digest_finish(digest, unused);
    digest->length = 0;
}

bool nc_digest_start(nc_digest *digest, const char *name) {
    static const struct {
        const char *name;
        uint8_t family, size, block_size;
    } kinds[] = {
        {"md5", MD5, 16, 64},
        {"sha1", SHA1, 20, 64},
        {"sha224", SHA256, 28, 64},
        {"sha256", SHA256, 32, 64},
        {"sha384", SHA512, 48, 128},
        {"sha512", SHA512, 64, 128},
        {"sha512-256", SHA512, 32, 128},
        {"sha3-224", SHA3, 28, 144},
        {"sha3-256", SHA3, 32, 136},
        {"sha3-384", SHA3, 48, 104},
        {"sha3-512", SHA3, 64, 72},
    };
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(name, kinds[i].name) != 0) continue;
        *digest = (nc_digest){kinds[i].family, kinds[i].size, kinds[i].block_size, .wide = {0}};
        set_first_state(digest);
        return true;
    }
    return false;
}

void nc_digest_add(nc_digest *digest, const void *data, size_t size) {
    static void (*const mix[])(nc_digest *, const uint8_t *) = {mix_md5, mix_sha1, mix_sha256, mix_sha512, mix_sha3};
    size_t held = digest->length % digest->block_size;
    digest->length += size;
    for (const uint8_t *at = data, *end = at + size; at < end; held = 0) {
        size_t taken = digest->block_size - held;
        if (taken > (size_t)(end - at)) taken = (size_t)(end - at);
        if (taken < digest->block_size) memcpy(digest->block + held, at, taken);
        if (held + taken == digest->block_size) mix[digest->family](digest, held ? digest->block : at);
        at += taken;
    }
}

void nc_digest_finish(nc_digest *digest, uint8_t *out) {
    uint8_t padding[2 * sizeof digest->block] = {digest->family == SHA3 ? 0x06 : 0x80};
    size_t size = digest->block_size - digest->length % digest->block_size;
    if (digest->family == SHA3) {
        padding[size - 1] |= 0x80;
    } else {
        if (size <= digest->block_size / 8) size += digest->block_size;
        uint64_t bits = digest->family == MD5 ? digest->length * 8 : __builtin_bswap64(digest->length * 8);
        memcpy(padding + size - sizeof bits, &bits, sizeof bits);
    }
    nc_digest_add(digest, padding, size);
    static const uint8_t byte_swaps[] = {[SHA1] = 3, [SHA256] = 3, [SHA512] = 7, [SHA3] = 0};
    for (size_t i = 0; i < digest->size; i++) out[i] = ((const uint8_t *)digest->wide)[i ^ byte_swaps[digest->family]];
}
