/* Compiles an awk program, and so its regular expressions. */
#include "awk/program.h"
#include "common/command.h"
#include "process.h"

void nc_command_add(nc_command *command) { (void)command; }

void guest_compile(char *text, size_t len, unsigned variant) {
    static char *words[] = {"awk", NULL};
    options.words = words;
    options.is_traditional = variant % 7 == 0;
    text_is_bytes = variant % 5 == 0;
    parse_source(NULL, (nc_span){text, len});
    compile_program();
}
