JQ := $(DEPS)/jq
JQ_HEADERS := $(BUILD)/jq
ONIGURUMA := $(JQ)/vendor/oniguruma/src

# Values are passed by copy through many small functions, so these are optimised as one program.
JQ_HOT := $(patsubst %,$(JQ)/src/%.c,builtin bytecode execute jv jv_alloc jv_aux jv_parse jv_print jv_unicode util)
JQ_WARM := $(JQ)/src/jv_dtoa.c $(JQ)/src/jv_dtoa_tsd.c $(JQ)/vendor/decNumber/decNumber.c $(ONIGURUMA)/regexec.c
JQ_COLD := $(patsubst %,$(JQ)/src/%.c,compile jq_test jv_file lexer linker locfile main parser) \
	$(JQ)/vendor/decNumber/decContext.c $(patsubst %,$(ONIGURUMA)/%.c,ascii regcomp regenc regerror regparse regsyntax \
	st unicode unicode_fold1_key unicode_fold2_key unicode_fold3_key unicode_unfold_key utf8)
JQ_UPSTREAM := $(JQ_HOT) $(JQ_WARM) $(JQ_COLD)

# libm.h asks about each function that it can use. The C library has all but `gamma`, which glibc takes as lgamma.
$(JQ_HEADERS)/math_config.h: $(DEPS)/jq.stamp
	$(Q)mkdir -p $(@D)/src && echo '#define JQ_CONFIG "--with-oniguruma=builtin"' > $(@D)/src/config_opts.inc
	$(Q)$(PYTHON) -c 'import sys; print(*sys.stdin.buffer.read(), "", sep=",")' < $(JQ)/src/builtin.jq > $(@D)/src/builtin.inc
	$(Q){ grep -oE 'HAVE_[A-Z][A-Z0-9_]*' $(JQ)/src/libm.h | sort -u | sed 's/.*/#define & 1/'; echo '#define gamma lgamma'; } > $@

$(JQ_UPSTREAM): $(DEPS)/jq.stamp ;
$(call wasm_objects,$(JQ_UPSTREAM) guest/jq/entry.c): $(JQ_HEADERS)/math_config.h
$(call wasm_objects,$(JQ_UPSTREAM)): WASM_WARNINGS := -w -UNDEBUG -Iguest/jq -include guest/jq/config.h \
	-include $(JQ_HEADERS)/math_config.h $(addprefix -I,$(JQ_HEADERS) $(JQ) $(JQ)/src $(JQ)/vendor $(ONIGURUMA))
$(call wasm_objects,$(JQ_HOT)): WASM_CFLAGS += -flto
$(call wasm_objects,$(JQ_COLD)): WASM_CFLAGS += -Oz
$(WASM_OBJ)/guest/jq/entry.o $(BUILD)/tidy/guest/jq/entry.ok: WASM_CPPFLAGS += -isystem $(JQ)/src

jq_SOURCES := guest/jq/entry.c $(JQ_UPSTREAM) $(TIME_SOURCES)
jq_STACK := 2097152
jq_COMMANDS := jq
$(eval $(call library_guest,jq))
