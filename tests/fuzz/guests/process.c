/* mk/fuzz_guests.mk renames the guest's data sections, and its calls to the C library, to the names here. */
#include "process.h"

#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "runtime/sys.h"

enum { HEAP_SIZE = 256 << 20, STACK_SIZE = 1 << 20, RED_ZONE = 32 };
/* Guests keep pointers in 32 bits, which those of ASan's allocator do not fit. */
#define HEAP ((char *)0x40000000)
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

/* From <sanitizer/asan_interface.h>, which the linter does not have. */
void __asan_poison_memory_region(const volatile void *start, size_t size);
void __asan_unpoison_memory_region(const volatile void *start, size_t size);
int __asan_address_is_poisoned(const volatile void *address);
void *__asan_region_is_poisoned(void *start, size_t size);

extern char __start_guest_data[], __stop_guest_data[], __start_guest_bss[], __stop_guest_bss[];
static char *heap_top;
static uintptr_t stack_end;
static jmp_buf on_exit_called;
static bool is_running;

static _Noreturn void fail(const char *what) {
    (void)fprintf(stderr, "fuzz: %s\n", what);
    abort();
}

_Noreturn void guest_exit(int status) {
    (void)status;
    if (!is_running) fail("the guest exited before it had any input");
    longjmp(on_exit_called, 1);
}

static void map_heap(void) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    if (mmap(HEAP, HEAP_SIZE, PROT_READ | PROT_WRITE, flags, -1, 0) != HEAP) fail("cannot map the guest's heap");
    __asan_poison_memory_region(HEAP, HEAP_SIZE);
    heap_top = HEAP;
}

UNCHECKED static size_t *size_of(void *block) { return (size_t *)block - 1; }

/* Nothing is used twice within one input, so every use after free shows. */
UNCHECKED void *guest_malloc(size_t size) {
    if (!heap_top) map_heap();
    if (size > HEAP_SIZE || heap_top + size + (size_t)3 * RED_ZONE > HEAP + HEAP_SIZE)
        guest_exit(1); /* the memory limit */
    char *block = heap_top + RED_ZONE;
    heap_top = block + (size + 15) / 16 * 16;
    *size_of(block) = size;
    __asan_unpoison_memory_region(block, size);
    return block;
}

UNCHECKED void guest_free(void *block) {
    if (!block) return;
    if ((char *)block < HEAP || (char *)block > heap_top || *size_of(block) > HEAP_SIZE) fail("bad or double free");
    __asan_poison_memory_region(block, (*size_of(block) + 7) / 8 * 8);
    *size_of(block) = SIZE_MAX;
}

void *guest_calloc(size_t count, size_t size) { return memset(guest_malloc(count * size), 0, count * size); }

UNCHECKED void *guest_realloc(void *block, size_t size) {
    void *moved = guest_malloc(size);
    if (block) memcpy(moved, block, size < *size_of(block) ? size : *size_of(block));
    guest_free(block);
    return moved;
}

char *guest_strdup(const char *text) { return memcpy(guest_malloc(strlen(text) + 1), text, strlen(text) + 1); }

int guest_open(void) { return errno = ENOENT, -1; }
int guest_access(void) { return errno = ENOENT, -1; }
char *guest_getenv(void) { return NULL; }

int64_t nc_syscall(uint32_t number, int64_t a, int64_t b, int64_t c, int64_t d) {
    (void)number, (void)a, (void)b, (void)c, (void)d;
    return -NC_ENOSYS;
}

int64_t nc_write_all(int fd, const void *data, size_t size) {
    (void)fd;
    if (__asan_region_is_poisoned((void *)data, size)) fail("wrote bytes that are not the guest's");
    return 0;
}

uint32_t nc_native_stack_left(void) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    return here > stack_end ? (uint32_t)(here - stack_end) : 0;
}

/* Red zones and all. */
UNCHECKED static void copy(volatile char *to, const char *from, size_t size) {
    for (; size >= 8; size -= 8, to += 8, from += 8) *(volatile uint64_t *)to = *(const uint64_t *)from;
    while (size--) *to++ = *from++;
}

/* What the guest's constructors left. */
static struct {
    char *start, *end, *saved;
} image[] = {{__start_guest_data, __stop_guest_data}, {__start_guest_bss, __stop_guest_bss}, {HEAP}};
enum { PARTS = sizeof image / sizeof *image };
static bool *is_poisoned;

static void save_image(void) {
    if (!heap_top) map_heap();
    image[PARTS - 1].end = heap_top;
    for (int i = 0; i < PARTS; i++) {
        size_t size = (size_t)(image[i].end - image[i].start);
        copy(image[i].saved = malloc(size + 1), image[i].start, size);
    }
    is_poisoned = malloc((size_t)(heap_top - HEAP) + 1);
    for (char *at = HEAP; at < heap_top; at++) is_poisoned[at - HEAP] = __asan_address_is_poisoned(at);
}

static void restore_image(void) {
    for (int i = 0; i < PARTS; i++) copy(image[i].start, image[i].saved, (size_t)(image[i].end - image[i].start));
    __asan_poison_memory_region(HEAP, (size_t)(heap_top - HEAP));
    heap_top = image[PARTS - 1].end;
    for (char *at = HEAP, *end; at < heap_top; at = end + 1) {
        for (end = at; end < heap_top && !is_poisoned[end - HEAP];) end++;
        if (end > at) __asan_unpoison_memory_region(at, (size_t)(end - at));
    }
}

int LLVMFuzzerTestOneInput(const char *bytes, size_t size) {
    if (!is_poisoned) save_image();
    is_running = true;
    stack_end = (uintptr_t)__builtin_frame_address(0) - STACK_SIZE;
    /* The length picks the options, so that an input is a plain script. */
    if (!setjmp(on_exit_called)) guest_compile(memcpy(guest_calloc(size + 1, 1), bytes, size), size, (unsigned)size);
    restore_image();
    return 0;
}
