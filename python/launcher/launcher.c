/* The `nacre` that a wheel installs. The program itself is in the package's library, which the extension shares, so
 * that the guests are shipped once. This finds the library without starting Python, and only relative to itself. */
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "launcher.h"
#include "nacre.h"

enum { EXIT_OWN_ERROR = 125 };

/* Where installers put packages, seen from the folder of scripts. A copy of this program that is not in such a folder
 * looks nowhere, since anybody might be able to write next to it. */
static const struct {
    const char *scripts, *site;
} layouts[] = {
    {"/bin", "../lib/python3*/site-packages"}, /* a virtual environment, --user, --prefix */
    {"/bin", "../lib64/python3*/site-packages"},
    {"/bin", "../lib/python3*/dist-packages"}, /* Debian */
    {"/bin", ".."},                            /* --target */
    {".data/scripts", "../.."},                /* the wheel unpacked, as in the cache that uv can link to */
};

static char problem[PATH_MAX + 256] = "it is not in a site-packages folder near this program";

static np_program_fn *open_program(const char *path) {
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const char *(*version)(void) = library ? (const char *(*)(void))dlsym(library, "nacre_version") : NULL;
    if (version && strcmp(version(), NACRE_VERSION) == 0) return (np_program_fn *)dlsym(library, "nacre_program");
    /* Another Python under the same prefix may have another release. */
    snprintf(problem, sizeof problem, "%s", version ? "another version is installed" : dlerror());
    return NULL;
}

/* The folder's own name must not be read as a pattern. */
static void escape(char *out, const char *text, size_t len) {
    for (size_t i = 0; i < len; i++) {
        if (strchr("*?[\\", text[i])) *out++ = '\\';
        *out++ = text[i];
    }
    *out = '\0';
}

static np_program_fn *find_program(void) {
    static char self[PATH_MAX], folder[2 * PATH_MAX], pattern[2 * PATH_MAX + 128];
    ssize_t len = readlink("/proc/self/exe", self, sizeof self - 1);
    const char *slash = len > 0 ? strrchr(self, '/') : NULL;
    if (!slash) {
        snprintf(problem, sizeof problem, "/proc is not mounted");
        return NULL;
    }
    escape(folder, self, (size_t)(slash - self));
    np_program_fn *program = NULL;
    for (size_t i = 0; !program && i < sizeof layouts / sizeof *layouts; i++) {
        size_t tail = strlen(layouts[i].scripts);
        if ((size_t)(slash - self) < tail || memcmp(slash - tail, layouts[i].scripts, tail) != 0) continue;
        glob_t found = {0};
        snprintf(pattern, sizeof pattern, "%s/%s/nacre/" NP_LIBRARY, folder, layouts[i].site);
        if (glob(pattern, 0, NULL, &found) == 0)
            for (size_t k = 0; !program && k < found.gl_pathc; k++) program = open_program(found.gl_pathv[k]);
        globfree(&found);
    }
    return program;
}

int main(int argc, char **argv) {
    np_program_fn *program = find_program();
    if (program) return program(argc, argv);
    fprintf(stderr, "nacre: cannot load the Python package's " NP_LIBRARY ": %s; reinstall nacre-sandbox\n", problem);
    return EXIT_OWN_ERROR;
}
