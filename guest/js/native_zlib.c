/* The part of `native` that compresses. */
#include <stdlib.h>

#include "js/js.h"
#include "zlib-ng.h"

typedef struct {
    zng_stream stream;
    bool deflates;
} coder;

static JSClassID coder_class;

static void free_coder(JSRuntime *runtime, JSValueConst object) {
    coder *state = JS_GetOpaque(object, coder_class);
    if (state) (state->deflates ? zng_deflateEnd : zng_inflateEnd)(&state->stream);
    js_free_rt(runtime, state);
}

/* zlibOpen(whether it deflates, level, windowBits, memLevel, strategy) -> coder. zlib.h describes the numbers. */
NATIVE(zlib_open) {
    int32_t number[5];
    for (size_t i = 0; i < countof(number); i++)
        if (JS_ToInt32(ctx, &number[i], args[i])) return JS_EXCEPTION;
    JSValue object = JS_NewObjectClass(ctx, coder_class);
    coder *state = JS_IsException(object) ? NULL : js_mallocz(ctx, sizeof *state);
    if (!state) return JS_EXCEPTION;
    JS_SetOpaque(object, state);
    state->deflates = number[0];
    int status = state->deflates
                     ? zng_deflateInit2(&state->stream, number[1], Z_DEFLATED, number[2], number[3], number[4])
                     : zng_inflateInit2(&state->stream, number[2]);
    if (status == Z_OK) return object;
    JS_FreeValue(ctx, object);
    return JS_ThrowPlainError(ctx, "zlib: %s", zng_zError(status));
}

/* zlibStep(coder, input, output, flush) -> [status, bytes read, bytes written, message] */
NATIVE(zlib_step) {
    size_t in_size, out_size;
    coder *state = JS_GetOpaque2(ctx, args[0], coder_class);
    const uint8_t *in = state ? nc_get_bytes(&in_size, args[1]) : NULL;
    uint8_t *out = in ? nc_get_bytes(&out_size, args[2]) : NULL;
    if (!out) return JS_EXCEPTION;
    zng_stream *stream = &state->stream;
    stream->next_in = in;
    stream->avail_in = in_size;
    stream->next_out = out;
    stream->avail_out = out_size;
    int status = (state->deflates ? zng_deflate : zng_inflate)(stream, JS_VALUE_GET_INT(args[3]));
    JSValue parts[] = {JS_NewInt32(ctx, status), JS_NewUint32(ctx, in_size - stream->avail_in),
                       JS_NewUint32(ctx, out_size - stream->avail_out),
                       JS_NewString(ctx, stream->msg ? stream->msg : zng_zError(status))};
    return JS_NewArrayFrom(ctx, countof(parts), parts);
}

/* crc32(bytes, the value so far) */
NATIVE(crc32) {
    size_t size;
    uint32_t value;
    const uint8_t *bytes = JS_ToUint32(ctx, &value, args[1]) ? NULL : nc_get_bytes(&size, args[0]);
    return bytes ? JS_NewUint32(ctx, zng_crc32_z(value, bytes, size)) : JS_EXCEPTION;
}

void nc_add_zlib_natives(JSValueConst native) {
    static const JSCFunctionListEntry functions[] = {
        JS_CFUNC_DEF("zlibOpen", 5, zlib_open),
        JS_CFUNC_DEF("zlibStep", 4, zlib_step),
        JS_CFUNC_DEF("crc32", 2, crc32),
    };
    JSRuntime *runtime = JS_GetRuntime(nc_js.ctx);
    JS_NewClass(runtime, JS_NewClassID(runtime, &coder_class), &(JSClassDef){"Zlib", free_coder});
    JS_SetPropertyFunctionList(nc_js.ctx, native, functions, countof(functions));
}
