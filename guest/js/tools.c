/* Tool calls as promises. A call's tag is its place in `slots`. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "js/js.h"

enum { SMALL_REPLY = 1023, USUAL_ARGUMENTS = 250 };

typedef struct {
    JSValue promise, name;
    int line; /* of the call, for an error that is made long after its frames are gone */
    bool is_used;
    uint32_t next_free;
} slot;

static slot *slots;
static uint32_t slot_count, slot_capacity, first_free, pending;
static char *installed_names;

size_t nc_tools_pending(void) { return pending; }

static slot *take_slot(void) {
    if (first_free == slot_count) {
        if (slot_count == slot_capacity) {
            slot *grown = realloc(slots, (slot_capacity * 2 + 4) * sizeof *slots);
            if (!grown) return NULL;
            slots = grown;
            slot_capacity = slot_capacity * 2 + 4;
        }
        slots[slot_count] = (slot){.next_free = slot_count + 1};
        slot_count++;
    }
    slot *call = &slots[first_free];
    first_free = call->next_free;
    call->is_used = true;
    pending++;
    return call;
}

static slot give_slot(uint32_t tag) {
    slot call = slots[tag];
    slots[tag] = (slot){.next_free = first_free};
    first_free = tag;
    pending--;
    return call;
}

static void free_call(slot *call) {
    JS_FreeValue(nc_js.ctx, call->promise);
    JS_FreeValue(nc_js.ctx, call->name);
}

static JSValue new_error(const slot *call, nc_tool_code code, JSValue message) {
    JSContext *ctx = nc_js.ctx;
    JSValue args[] = {JS_NewString(ctx, nc_tool_code_name(code)), message, JS_DupValue(ctx, call->name),
                      JS_AtomToString(ctx, nc_js.script), JS_NewInt32(ctx, call->line)};
    return nc_call_hook(NC_HOOK_TOOL_ERROR, countof(args), args);
}

/* Takes over the call and the value. A value that is an exception rejects. */
static bool settle(slot *call, bool is_error, JSValue value) {
    if (JS_IsException(value) && !nc_js.run.halted) {
        value = JS_GetException(nc_js.ctx);
        is_error = true;
    }
    bool ok = !JS_IsException(value);
    if (ok) nc_js_settle(nc_js.ctx, call->promise, value, is_error);
    JS_FreeValue(nc_js.ctx, value);
    free_call(call);
    return ok;
}

/* Takes over the call. */
static bool send(slot *call, const char *name, size_t name_size, const DynBuf *json) {
    slot *kept = take_slot();
    if (!kept) return settle(call, true, JS_ThrowOutOfMemory(nc_js.ctx));
    call->is_used = true;
    *kept = *call;
    int64_t result = nc_sys(NC_SYS_TOOL_CALL, nc_bytes(name, name_size), nc_bytes(json->buf, json->size), kept - slots);
    if (result == 0) return true;
    give_slot((uint32_t)(kept - slots));
    return settle(call, true, nc_throw_errno((int)-result, name));
}

JSValue nc_tool_call(JSValueConst name, JSValueConst args) {
    JSContext *ctx = nc_js.ctx;
    slot call = {.line = nc_js_running_line(ctx, nc_js.script)};
    size_t name_size;
    const char *name_text = JS_ToCStringLen(ctx, &name_size, name);
    JSValue promise = name_text ? nc_js_new_promise(ctx) : JS_EXCEPTION;
    bool ok = !JS_IsException(promise);
    if (ok) {
        call.promise = JS_DupValue(ctx, promise);
        call.name = JS_DupValue(ctx, name);
        DynBuf json;
        dbuf_init(&json);
        dbuf_claim(&json, USUAL_ARGUMENTS);
        int written = nc_json_encode(&json, ctx, args);
        if (written == 0) dbuf_putstr(&json, "null");
        if (written >= 0)
            ok = send(&call, name_text, name_size, &json);
        else
            ok = settle(&call, true,
                        nc_js.run.halted ? JS_EXCEPTION
                                         : new_error(&call, NC_TOOL_INVALID_ARGUMENTS, JS_GetException(ctx)));
        dbuf_free(&json);
    }
    JS_FreeCString(ctx, name_text);
    if (!ok) JS_FreeValue(ctx, promise);
    return ok ? promise : JS_EXCEPTION;
}

bool nc_tools_settle_one(void) {
    nc_reply_head head = {0};
    char small[SMALL_REPLY + 1], *text = small;
    int64_t result = nc_sys(NC_SYS_TOOL_REPLY, nc_bytes(&head, sizeof head), nc_bytes(small, SMALL_REPLY));
    if (result >= 0 && head.size > SMALL_REPLY) {
        text = malloc(head.size + 1);
        if (!text) abort(); /* The kernel ends a process rather than refuse it memory. */
        memcpy(text, small, SMALL_REPLY);
        result = nc_sys(NC_SYS_TOOL_REPLY, nc_bytes(&head, sizeof head),
                        nc_bytes(text + SMALL_REPLY, head.size - SMALL_REPLY));
    }
    bool ok = result >= 0;
    if (ok) {
        text[head.size] = 0;
        slot call = give_slot(head.tag);
        bool failed = head.code != NC_TOOL_OK;
        ok = settle(&call, failed,
                    failed ? new_error(&call, head.code, JS_NewStringLen(nc_js.ctx, text, head.size))
                           : nc_json_decode(nc_js.ctx, text, head.size));
    } else {
        nc_throw_errno((int)-result, "a tool's reply");
    }
    if (text != small) free(text);
    return ok;
}

void nc_tools_discard(void) {
    for (uint32_t tag = 0; tag < slot_count; tag++)
        if (slots[tag].is_used) free_call(&slots[tag]);
    slot_count = first_free = pending = 0;
}

static char *query(size_t *size, int what, const char *name) {
    return nc_sys_fetch(size, NC_SYS_TOOL_QUERY, (int64_t[]){what, nc_text(name)}, 2);
}

JSValue nc_tool_query(int what, const char *name) {
    size_t size;
    char *json = query(&size, what, name);
    if (!json) return errno == ENOENT ? JS_NULL : nc_throw_errno(errno, "the list of tools");
    JSValue value = nc_json_decode(nc_js.ctx, json, size);
    free(json);
    return value;
}

bool nc_tools_install(void) {
    size_t size;
    char *names = query(&size, NC_QUERY_NAMES, "");
    if (!names) return !JS_IsException(nc_throw_errno(errno, "the list of tools"));
    bool is_known = strcmp(names, installed_names ? installed_names : "") == 0;
    bool ok = is_known || !JS_IsException(nc_call_hook(NC_HOOK_INSTALL_TOOLS, 1,
                                                       (JSValue[]){JS_NewStringLen(nc_js.ctx, names, size)}));
    free(ok ? installed_names : names);
    if (ok) installed_names = names;
    return ok;
}
