# The regular expression library. A guest adds $(REGEX_SOURCES) to its sources and includes "regex/regex.h".
# It needs $(COMMON_SOURCES), which a command guest has already.
REGEX_SOURCES := $(wildcard guest/regex/*.c)

# Perl's syntax, for nc_regex_compile_perl(). Unicode's properties come from the tables of the JavaScript engine.
REGEX_PERL_SOURCES := $(wildcard guest/regex/perl/*.c) $(DEPS)/quickjs/libunicode.c
$(WASM_OBJ)/guest/regex/perl/class.o: $(DEPS)/quickjs.stamp
$(WASM_OBJ)/guest/regex/perl/class.o $(BUILD)/tidy/guest/regex/perl/class.ok: WASM_CPPFLAGS += -isystem $(DEPS)/quickjs
