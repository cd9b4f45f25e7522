#include "engine/fiber.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "engine/embed/wasm-rt.h"

#define BEGIN_SWITCH                                                                    \
    ".pushsection .text\n.p2align 4\n.globl nc_fiber_switch\n.hidden nc_fiber_switch\n" \
    ".type nc_fiber_switch, %function\nnc_fiber_switch:\n"
#define END_SWITCH ".size nc_fiber_switch, . - nc_fiber_switch\n.popsection\n"

#if defined(__x86_64__)

/* Six registers, the address to return to, and a null return address for the fiber's first function. */
enum { FRAME_WORDS = 8, ENTRY_WORD = 6 };

__asm__(BEGIN_SWITCH "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
                     "mov %rsp, (%rdi)\n"
                     "mov %rsi, %rsp\n"
                     "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
                     "ret\n" END_SWITCH);

void nc_redirect(void *signal_context, void (*function)(void)) {
    greg_t *registers = ((ucontext_t *)signal_context)->uc_mcontext.gregs;
    registers[REG_RSP] = (registers[REG_RSP] & ~(greg_t)15) - 8; /* as after a call */
    registers[REG_RIP] = (greg_t)function;
    registers[REG_EFL] &= ~(greg_t)0x400; /* the direction flag, which a call expects to be clear */
}

#elif defined(__aarch64__)

/* x19 to x30 and d8 to d15. x30 is the address to return to. */
enum { FRAME_WORDS = 20, ENTRY_WORD = 11 };

__asm__(BEGIN_SWITCH
        "sub sp, sp, #160\n"
        "stp x19, x20, [sp]; stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]\n"
        "stp x25, x26, [sp, #48]; stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80]\n"
        "stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]; stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]\n"
        "mov x2, sp; str x2, [x0]\n"
        "mov sp, x1\n"
        "ldp x19, x20, [sp]; ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]\n"
        "ldp x25, x26, [sp, #48]; ldp x27, x28, [sp, #64]; ldp x29, x30, [sp, #80]\n"
        "ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]; ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]\n"
        "add sp, sp, #160\n"
        "ret\n" END_SWITCH);

void nc_redirect(void *signal_context, void (*function)(void)) {
    ((ucontext_t *)signal_context)->uc_mcontext.pc = (uintptr_t)function;
}

#endif

#if WASM_RT_USE_SEGUE

enum { SET_GS = 0x1001, GET_GS = 0x1004, HAS_FSGSBASE = 2 };

static bool has_segment_instructions;

__attribute__((constructor)) static void detect_segment_instructions(void) {
    has_segment_instructions = getauxval(AT_HWCAP2) & HAS_FSGSBASE;
}

uintptr_t nc_segment_get(void) {
    uintptr_t base = 0;
    if (has_segment_instructions)
        __asm__ volatile("rdgsbase %0" : "=r"(base));
    else
        syscall(SYS_arch_prctl, GET_GS, &base);
    return base;
}

void nc_segment_set(uintptr_t base) {
    if (has_segment_instructions) __asm__ volatile("wrgsbase %0" : : "r"(base) : "memory");
    /* With the wrong base a guest would reach another's memory, so this is the one failure that ends the host. */
    else if (syscall(SYS_arch_prctl, SET_GS, base) != 0)
        abort();
}

#else

uintptr_t nc_segment_get(void) { return 0; }
void nc_segment_set(uintptr_t base) { (void)base; }

#endif

nc_fiber *nc_fiber_create(void) {
    nc_fiber *fiber = calloc(1, sizeof *fiber);
    if (!fiber) return NULL;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK;
    fiber->base = mmap(NULL, NC_FIBER_SIZE, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (fiber->base == MAP_FAILED) {
        free(fiber);
        return NULL;
    }
    (void)madvise(fiber->base, NC_FIBER_SIZE, MADV_NOHUGEPAGE);
    if (mprotect(fiber->base, NC_FIBER_GUARD, PROT_NONE) == 0) return fiber;
    nc_fiber_destroy(fiber);
    return NULL;
}

void nc_fiber_destroy(nc_fiber *fiber) {
    munmap(fiber->base, NC_FIBER_SIZE);
    free(fiber);
}

void nc_fiber_trim(nc_fiber *fiber, size_t kept) { (void)madvise(fiber->base, NC_FIBER_SIZE - kept, MADV_DONTNEED); }

void *nc_fiber_prepare(nc_fiber *fiber, void (*main)(void)) {
    uintptr_t *frame = (uintptr_t *)(fiber->base + NC_FIBER_SIZE) - FRAME_WORDS;
    memset(frame, 0, FRAME_WORDS * sizeof *frame);
    frame[ENTRY_WORD] = (uintptr_t)main;
    return frame;
}
