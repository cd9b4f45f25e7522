/* rg's file types. */
#include "search/rg_filter.h"

#define MARKDOWN "*.markdown *.md *.mdown *.mdx *.mkdn"
#define HASKELL "*.hs *.lhs"

static const struct {
    const char *name, *globs;
} built_in[] = {{"asciidoc", "*.adoc *.asc *.asciidoc"},
                {"asm", "*.S *.asm *.s"},
                {"awk", "*.awk"},
                {"bazel", "*.bazel *.bzl BUILD WORKSPACE"},
                {"c", "*.[chH] *.[chH].in"},
                {"clojure", "*.clj *.cljc *.cljs"},
                {"cmake", "*.cmake CMakeLists.txt"},
                {"config", "*.cfg *.conf *.config *.ini"},
                {"cpp", "*.[ChH] *.[ch]pp *.[ch]xx *.cc *.hh *.inl"},
                {"cs", "*.cs"},
                {"csharp", "*.cs"},
                {"css", "*.css *.scss"},
                {"csv", "*.csv"},
                {"cython", "*.pxd *.pxi *.pyx"},
                {"dart", "*.dart"},
                {"diff", "*.diff *.patch"},
                {"docker", "*Dockerfile*"},
                {"elixir", "*.eex *.ex *.exs"},
                {"elm", "*.elm"},
                {"erlang", "*.erl *.hrl"},
                {"fish", "*.fish"},
                {"fortran", "*.F *.F90 *.f *.f77 *.f90 *.f95"},
                {"fsharp", "*.fs *.fsi *.fsx"},
                {"go", "*.go"},
                {"gradle", "*.gradle"},
                {"graphql", "*.graphql *.graphqls"},
                {"groovy", "*.gradle *.groovy"},
                {"h", "*.h *.hpp"},
                {"haskell", HASKELL},
                {"hs", HASKELL},
                {"html", "*.ejs *.htm *.html"},
                {"java", "*.java *.jsp *.jspx *.properties"},
                {"jinja", "*.j2 *.jinja *.jinja2"},
                {"js", "*.cjs *.js *.jsx *.mjs *.vue"},
                {"json", "*.json composer.lock"},
                {"jsonl", "*.jsonl"},
                {"julia", "*.jl"},
                {"jupyter", "*.ipynb"},
                {"kotlin", "*.kt *.kts"},
                {"less", "*.less"},
                {"license", "COPYING COPYING[.-]* LICEN[CS]E LICEN[CS]E[.-]* NOTICE NOTICE[.-]*"},
                {"lisp", "*.el *.lisp *.lsp *.scm"},
                {"lock", "*.lock package-lock.json"},
                {"log", "*.log"},
                {"lua", "*.lua"},
                {"make", "*.mak *.mk GNUmakefile [Mm]akefile [Mm]akefile.am [Mm]akefile.in"},
                {"markdown", MARKDOWN},
                {"matlab", "*.m"},
                {"md", MARKDOWN},
                {"minified", "*.min.css *.min.html *.min.js"},
                {"nim", "*.nim *.nims"},
                {"nix", "*.nix"},
                {"objc", "*.h *.m"},
                {"ocaml", "*.ml *.mli *.mll *.mly"},
                {"org", "*.org"},
                {"perl", "*.PL *.perl *.pl *.pm *.t"},
                {"php", "*.php *.phtml"},
                {"protobuf", "*.proto"},
                {"ps", "*.ps1 *.psd1 *.psm1"},
                {"py", "*.py *.pyi"},
                {"python", "*.py *.pyi"},
                {"r", "*.R *.Rmd *.r"},
                {"readme", "*README README*"},
                {"rst", "*.rst"},
                {"ruby", "*.gemspec *.rb Gemfile Rakefile config.ru"},
                {"rust", "*.rs"},
                {"sass", "*.sass *.scss"},
                {"scala", "*.sbt *.scala"},
                {"sh", "*.bash *.bashrc *.csh *.ksh *.sh *.zsh .bash_profile .profile .zshrc"},
                {"sql", "*.psql *.sql"},
                {"svelte", "*.svelte"},
                {"svg", "*.svg"},
                {"swift", "*.swift"},
                {"systemd", "*.mount *.service *.socket *.timer"},
                {"tex", "*.bib *.cls *.sty *.tex"},
                {"tf", "*.tf *.tfvars"},
                {"toml", "*.toml Cargo.lock"},
                {"ts", "*.cts *.mts *.ts *.tsx"},
                {"txt", "*.txt"},
                {"typescript", "*.cts *.mts *.ts *.tsx"},
                {"vim", "*.vim"},
                {"vue", "*.vue"},
                {"xml", "*.dtd *.xhtml *.xml *.xsd *.xsl *.xslt"},
                {"yaml", "*.yaml *.yml"},
                {"zig", "*.zig"},
                {"zsh", "*.zsh .zprofile .zshenv .zshrc"}};

static void load_types(nc_rg_filter *filter) {
    if (filter->types.count) return;
    for (size_t i = 0; i < NC_COUNT(built_in); i++)
        NC_APPEND(filter->types, (nc_rg_type){built_in[i].name, built_in[i].globs});
}

static nc_rg_type *find_type(nc_rg_filter *filter, const char *name) {
    load_types(filter);
    for (size_t i = 0; i < filter->types.count; i++)
        if (nc_equal(filter->types.items[i].name, name)) return &filter->types.items[i];
    return NULL;
}

static void add_rules(nc_rg_filter *filter, const char *globs, bool is_wanted) {
    for (size_t len; *(globs += strspn(globs, " ")); globs += len) {
        len = strcspn(globs, " ");
        size_t count = filter->type_rules.count;
        const char *error = nc_rg_add_rule(&filter->type_rules, (nc_span){globs, len}, false);
        if (error) nc_die("error parsing glob '%.*s': %s", (int)len, globs, error);
        if (filter->type_rules.count > count) filter->type_rules.items[count].is_negated = is_wanted;
    }
}

bool nc_rg_select_type(nc_rg_filter *filter, const char *name, bool is_wanted) {
    const nc_rg_type *type = find_type(filter, name);
    if (type && *type->globs) return add_rules(filter, type->globs, is_wanted), true;
    if (!nc_equal(name, "all")) return false;
    for (size_t i = 0; i < filter->types.count; i++) add_rules(filter, filter->types.items[i].globs, is_wanted);
    return true;
}

static void extend_type(nc_rg_filter *filter, const char *name, const char *globs) {
    nc_rg_type *type = find_type(filter, name);
    if (type) type->globs = nc_format("%s%s%s", type->globs, *type->globs ? " " : "", globs);
    if (!type) NC_APPEND(filter->types, (nc_rg_type){name, globs});
}

/* NAME:GLOB, or NAME:include:TYPE,TYPE */
bool nc_rg_define_type(nc_rg_filter *filter, char *definition) {
    const char *name = strsep(&definition, ":");
    if (!*name || !definition || !*definition) return false;
    if (!nc_starts_with(definition, "include:")) return extend_type(filter, name, definition), true;
    definition += strlen("include:");
    for (const char *other; (other = strsep(&definition, ","));) {
        const nc_rg_type *type = find_type(filter, other);
        if (!type) return false;
        extend_type(filter, name, type->globs);
    }
    return true;
}

void nc_rg_clear_type(nc_rg_filter *filter, const char *name) {
    nc_rg_type *type = find_type(filter, name);
    if (type) type->globs = "";
}

static int compare_types(const void *a, const void *b) {
    return strcmp(((const nc_rg_type *)a)->name, ((const nc_rg_type *)b)->name);
}

void nc_rg_list_types(nc_rg_filter *filter) {
    load_types(filter);
    qsort(filter->types.items, filter->types.count, sizeof *filter->types.items, compare_types);
    for (const nc_rg_type *type = filter->types.items; type < filter->types.items + filter->types.count; type++) {
        if (!*type->globs) continue;
        nc_printf("%s: ", type->name);
        for (const char *at = type->globs; *at; at++) *at == ' ' ? nc_puts(", ") : nc_putc(*at);
        nc_putc('\n');
    }
}
