#include "mcp/catalog.h"

#include "mcp/header.h"
#include "tools/exposure.h"

enum { MOST_PAGES = 1000, MOST_TOOLS = 10000, LARGEST_LIST = 32 << 20, MOST_RENAMES = 100 };
static const int64_t shortest_life_ns = 30 * NC_SECOND;

void nc_mcp_catalog_release(nc_mcp_catalog *catalog) {
    if (!catalog || atomic_fetch_sub(&catalog->references, 1) > 1) return;
    nc_arena_dispose(&catalog->arena);
    nc_free(NULL, catalog);
}

static uint32_t *slot_for(const nc_mcp_catalog *catalog, nacre_str name) {
    size_t at = nc_mcp_hash(name) % catalog->slot_count;
    while (catalog->slots[at] && !nc_str_eq(catalog->tools[catalog->slots[at] - 1].name, name))
        at = (at + 1) % catalog->slot_count;
    return &catalog->slots[at];
}

const nc_mcp_origin *nc_mcp_catalog_find(const nc_mcp_catalog *catalog, nacre_str name) {
    uint32_t number = *slot_for(catalog, name);
    return number ? &catalog->origins[number - 1] : NULL;
}

static bool is_beneath(nacre_str name, const nc_mcp_server *server) {
    return name.len > server->name.len && nc_str_starts(name, server->name) && name.ptr[server->name.len] == '.';
}

/* A server may not take a name that the configuration gives to something else, and with it that name's grants. */
static bool is_reserved(const nc_mcp_server *server, nacre_str name) {
    const nacre_host *host = server->host;
    for (size_t i = 0; i < host->server_count; i++)
        if (host->servers[i].name.len > server->name.len && is_beneath(name, &host->servers[i])) return true;
    for (size_t i = 0; i < host->tool_count; i++)
        if (nc_str_eq(host->tools[i].definition.name, name)) return true;
    return false;
}

static bool is_free(const nc_mcp_catalog *catalog, const nc_mcp_server *server, const nc_buf *name) {
    return !*slot_for(catalog, nc_buf_str(name)) && !is_reserved(server, nc_buf_str(name));
}

static bool rename_clash(nc_buf *name, const nc_mcp_catalog *catalog, const nc_mcp_server *server) {
    size_t len = name->len;
    for (size_t i = server->name.len + 1; i < len; i++)
        if (name->ptr[i] == '.') name->ptr[i] = '_';
    for (int number = 2; number < MOST_RENAMES && !is_free(catalog, server, name); number++) {
        nc_buf_truncate(name, len);
        nc_buf_addf(name, "_%d", number);
    }
    return is_free(catalog, server, name);
}

typedef struct {
    nc_mcp_catalog *catalog;
    const nc_mcp_link *link;
    nacre_tool_fn handler;
    nc_buf name, text;
} builder;

static nacre_str keep(builder *self, const nc_buf *text) {
    nacre_str kept = text->status == NACRE_OK ? nc_arena_copy(&self->catalog->arena, nc_buf_str(text)) : (nacre_str){0};
    if (!kept.ptr) self->name.status = NACRE_ENOMEM;
    return kept.ptr ? kept : NC_LIT("");
}

static void write_text(builder *self, const nc_json *value) {
    nc_buf_truncate(&self->text, 0);
    if (value && value->type != NC_JSON_NULL) nc_json_write(&self->text, value, NULL);
}

static nacre_str keep_schema(builder *self, const nc_json *schema) {
    write_text(self, schema);
    return keep(self, &self->text);
}

static bool holds_secret(const nacre_host *host, nacre_str text) {
    nc_buf clean = nc_buf_make(NULL, SIZE_MAX);
    bool holds = nc_exposure_replace(&clean, host, text);
    nc_buf_dispose(&clean);
    return holds;
}

static void add_tool(builder *self, const nc_json *tool) {
    nc_mcp_server *server = self->link->server;
    nc_mcp_catalog *catalog = self->catalog;
    const nc_json *input = nc_json_get(tool, "inputSchema");
    bool has_headers = false;
    const char *problem =
        self->link->is_modern && !server->program.argv ? nc_mcp_check_mirrors(&has_headers, input) : NULL;
    write_text(self, tool);
    if (holds_secret(server->host, nc_buf_str(&self->text))) {
        nc_mcp_log(server, "has a tool whose definition holds a secret, so it is left out");
    } else if (problem) {
        nc_mcp_log(server, "has a tool that is left out, %s: %s", self->name.ptr, problem);
    } else {
        nacre_str about = nc_rpc_text(tool, "description");
        catalog->origins[catalog->count] = (nc_mcp_origin){nc_rpc_text(tool, "name"), has_headers ? input : NULL};
        catalog->tools[catalog->count] = (nacre_tool){sizeof(nacre_tool),
                                                      keep(self, &self->name),
                                                      about.len ? about : nc_rpc_text(tool, "title"),
                                                      keep_schema(self, input),
                                                      keep_schema(self, nc_json_get(tool, "outputSchema")),
                                                      self->handler,
                                                      server};
        uint32_t *slot = slot_for(catalog, nc_buf_str(&self->name));
        *slot = (uint32_t)++catalog->count;
    }
}

/* Returns false if the tool must wait until those that can keep their names have them. */
static bool place_tool(builder *self, const nc_json *tool, bool may_rename) {
    const nc_mcp_server *server = self->link->server;
    nacre_str given = nc_rpc_text(tool, "name");
    if (!given.ptr) {
        nc_mcp_log(server, "lists a tool without a name, which is left out");
        return true;
    }
    nc_buf_truncate(&self->name, 0);
    nc_buf_addf(&self->name, "%s.", server->name.ptr);
    nc_mcp_add_name(&self->name, given);
    if (self->name.status != NACRE_OK) return true;
    const nc_mcp_origin *holder = nc_mcp_catalog_find(self->catalog, nc_buf_str(&self->name));
    if (holder && nc_str_eq(holder->name, given)) return true;
    bool is_vacant = is_free(self->catalog, server, &self->name);
    bool is_as_given = self->name.ptr && nc_str_eq(nc_str_from(nc_buf_str(&self->name), server->name.len + 1), given);
    if (!may_rename && !(is_vacant && is_as_given)) return false;
    if (is_vacant || rename_clash(&self->name, self->catalog, server))
        add_tool(self, tool);
    else
        nc_mcp_log(server, "has too many tools of nearly one name, so one is left out");
    return true;
}

static bool build(nc_mcp_catalog *catalog, const nc_mcp_link *link, nacre_tool_fn handler, nacre_str text) {
    nc_arena *arena = &catalog->arena;
    nc_json list;
    text = nc_arena_copy(arena, text);
    if (!text.ptr || nc_json_parse(&list, &(nc_json_reader){arena}, text) != NACRE_OK) return false;
    size_t count = list.array.count;
    catalog->version = nc_mcp_hash(text);
    catalog->slot_count = 2 * count + 1;
    catalog->slots = nc_arena_alloc(arena, catalog->slot_count, sizeof *catalog->slots);
    catalog->tools = nc_arena_alloc(arena, count + 1, sizeof *catalog->tools);
    catalog->origins = nc_arena_alloc(arena, count + 1, sizeof *catalog->origins);
    bool *is_placed = nc_arena_alloc(arena, count + 1, sizeof *is_placed);
    if (!catalog->slots || !catalog->tools || !catalog->origins || !is_placed) return false;
    builder self = {catalog, link, handler, nc_buf_make(NULL, SIZE_MAX), nc_buf_make(NULL, SIZE_MAX)};
    for (int may_rename = 0; may_rename < 2; may_rename++)
        for (size_t i = 0; i < count; i++)
            if (!is_placed[i]) is_placed[i] = place_tool(&self, &list.array.items[i], may_rename);
    bool is_built = self.name.status == NACRE_OK;
    nc_buf_dispose(&self.name);
    nc_buf_dispose(&self.text);
    return is_built;
}

typedef struct {
    nc_buf list, cursor; /* a JSON array that is still open, and the next request's parameters */
    size_t count;
    int64_t life_ns;
} pages;

static bool read_page(pages *self, const nc_json *result, nacre_error *why) {
    const nc_json *tools = nc_rpc_member(result, "tools", NC_JSON_ARRAY);
    if (!tools) return nc_fail(why, false, "answered tools/list without a list");
    for (uint32_t i = 0; i < tools->array.count; i++) {
        if (self->count++) nc_buf_addc(&self->list, ',');
        nc_json_write(&self->list, &tools->array.items[i], NULL);
    }
    int64_t life_ms = nc_rpc_count(nc_json_get(result, "ttlMs"));
    if (life_ms >= 0) self->life_ns = NC_MIN(self->life_ns, nc_scale_capped(life_ms, NC_MS));
    nacre_str next = nc_rpc_text(result, "nextCursor");
    nc_buf_truncate(&self->cursor, 0);
    if (next.len) nc_buf_adds(&self->cursor, "\"cursor\":");
    if (next.len) nc_json_write_string(&self->cursor, next);
    if (self->count <= MOST_TOOLS && self->list.status == NACRE_OK && self->cursor.status == NACRE_OK) return true;
    return nc_fail(why, false, "lists more than %d tools, or more than 32 MiB", MOST_TOOLS);
}

static bool fetch_pages(pages *self, nc_mcp_link *link, nc_mcp_exchange exchange, nacre_error *why) {
    exchange.method = "tools/list";
    for (int page = 0; page < MOST_PAGES; page++) {
        nc_rpc_message reply;
        exchange.params = nc_buf_str(&self->cursor);
        bool ok = nc_mcp_ask(&reply, link, exchange, why) == NC_MCP_ANSWERED;
        if (ok && reply.error) nc_mcp_explain_error(why, link, exchange.method, reply.error);
        ok = ok && reply.result && read_page(self, reply.result, why);
        nc_rpc_dispose(&reply);
        if (!ok || !self->cursor.len) return ok;
    }
    return nc_fail(why, false, "has a list of tools that does not end after %d pages", MOST_PAGES);
}

nc_mcp_catalog *nc_mcp_catalog_fetch(nc_mcp_link *link, const nc_mcp_exchange *limits, nacre_tool_fn handler,
                                     nacre_error *why) {
    pages self = {nc_buf_make(NULL, LARGEST_LIST), nc_buf_make(NULL, LARGEST_LIST), .life_ns = NC_NEVER};
    nc_mcp_catalog *catalog = NULL;
    nc_buf_addc(&self.list, '[');
    if (!link->has_tools || fetch_pages(&self, link, *limits, why)) {
        nc_buf_addc(&self.list, ']');
        if ((catalog = nc_alloc(NULL, sizeof *catalog)) != NULL) {
            catalog->references = 1;
            catalog->stale_at = nc_add_capped(nc_now(), NC_MAX(self.life_ns, shortest_life_ns));
        }
        if (!catalog || !build(catalog, link, handler, nc_buf_str(&self.list))) {
            nc_mcp_catalog_release(catalog);
            catalog = nc_fail(why, NULL, "has more tools than there is memory for");
        }
    }
    nc_buf_dispose(&self.list);
    nc_buf_dispose(&self.cursor);
    return catalog;
}
