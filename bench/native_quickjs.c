/* The peer for JavaScript speed: the same QuickJS, compiled straight to native code. usage: native-quickjs FILE */
#include <stdio.h>

#include "quickjs.h"

enum { LARGEST_SCRIPT = 4 << 20 };

static JSValue print(JSContext *ctx, JSValueConst self, int count, JSValueConst *args) {
    (void)self, (void)count;
    const char *text = JS_ToCString(ctx, args[0]);
    if (!text) return JS_EXCEPTION;
    puts(text);
    JS_FreeCString(ctx, text);
    return JS_UNDEFINED;
}

int main(int argc, char **argv) {
    static char source[LARGEST_SCRIPT + 1];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) return 2;
    size_t size = fread(source, 1, LARGEST_SCRIPT, file);
    if (fclose(file) != 0) return 2;
    JSContext *ctx = JS_NewContext(JS_NewRuntime());
    JS_SetPropertyStr(ctx, JS_GetGlobalObject(ctx), "print", JS_NewCFunction(ctx, print, "print", 1));
    if (!JS_IsException(JS_Eval(ctx, source, size, argv[1], JS_EVAL_TYPE_GLOBAL))) return 0;
    (void)fprintf(stderr, "%s\n", JS_ToCString(ctx, JS_GetException(ctx)));
    return 1;
}
