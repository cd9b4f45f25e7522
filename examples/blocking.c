/* A script calls tools, and one call is refused. */
#include <nacre.h>
#include <stdio.h>

static const char policy[] = "{\"grants\": [{\"tool\": \"orders.list\"}, {\"tool\": \"orders.refund\", "
                             "\"where\": {\"amount\": {\"le\": 100}}}]}";

static const char refund_schema[] =
    "{\"type\": \"object\", \"required\": [\"id\", \"amount\"], \"properties\": "
    "{\"id\": {\"type\": \"string\"}, \"amount\": {\"type\": \"number\", \"minimum\": 0}}}";

static const char script[] = "const late = (await orders.list()).filter((order) => order.late);\n"
                             "for (const {id, amount} of late) {\n"
                             "  try { await orders.refund({id, amount}); console.log('refunded', id); }\n"
                             "  catch (error) { console.log(`refused ${id} (${error.code}): ${error.message}`); }\n"
                             "}\n"
                             "return {late: late.length};\n";

static void list_orders(nacre_call *call, void *user) {
    (void)user;
    nacre_call_return(call, nacre_cstr("[{\"id\": \"A1\", \"amount\": 40, \"late\": true},"
                                       " {\"id\": \"A2\", \"amount\": 15, \"late\": false},"
                                       " {\"id\": \"A3\", \"amount\": 900, \"late\": true}]"));
}

static void refund_order(nacre_call *call, void *user) {
    (void)user;
    printf("host: refunding %s\n", nacre_call_args(call).ptr);
    nacre_call_return(call, nacre_cstr("true"));
}

int main(void) {
    nacre_options options = {.size = sizeof options, .policy = nacre_cstr(policy)};
    nacre_tool list = {.size = sizeof list, .name = nacre_cstr("orders.list"), .handler = list_orders};
    nacre_tool refund = {.size = sizeof refund,
                         .name = nacre_cstr("orders.refund"),
                         .input_schema = nacre_cstr(refund_schema),
                         .handler = refund_order};
    nacre_run_options run = {.size = sizeof run, .language = NACRE_JS, .code = nacre_cstr(script)};

    nacre_sandbox *sandbox = NULL;
    nacre_result *result = NULL;
    nacre_bytes text = {0};
    nacre_error err;
    bool failed = nacre_sandbox_new(&sandbox, &options, &err) || nacre_sandbox_add_tool(sandbox, &list, &err) ||
                  nacre_sandbox_add_tool(sandbox, &refund, &err) || nacre_run(&result, sandbox, &run, &err) ||
                  nacre_result_text(&text, result, &err);
    if (failed)
        (void)fprintf(stderr, "%s\n", err.message);
    else
        puts(text.ptr);
    int exit_code = failed ? 1 : nacre_result_exit_code(result);

    nacre_bytes_free(&text);
    nacre_result_free(result);
    nacre_sandbox_free(sandbox);
    return exit_code;
}
