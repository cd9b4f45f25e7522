# The libraries as files, each of which offers nacre_* alone, and make install [PREFIX=/usr/local] [DESTDIR=].
.PHONY: install

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/^.define NACRE_VERSION "\(.*\)"/\1/p' include/nacre.h)
ABI := $(firstword $(subst ., ,$(VERSION)))
LIBRARIES := libnacre libnacre-host

all: $(foreach name,$(LIBRARIES),$(OUT)/$(name).a $(OUT)/$(name).so)

# The core's base is hidden in it, so the host library has a copy of its own.
$(OBJ)/libnacre.o $(OUT)/libnacre.so.$(ABI): $(CORE_OBJECTS)
$(OBJ)/libnacre-host.o $(OUT)/libnacre-host.so.$(ABI): $(HOST_OBJECTS) $(BASE_OBJECTS)
$(OUT)/libnacre-host.so.$(ABI): $(OUT)/libnacre.so.$(ABI)
$(OUT)/libnacre-host.so.$(ABI): private SHARED_FLAGS := $(OUT)/libnacre.so.$(ABI) '-Wl,-rpath,$$ORIGIN'

$(LIBRARIES:%=$(OBJ)/%.o): scripts/localize.py
	$(call step,link)
	$(Q)$(ZIG) ld.lld -r --unique $(filter %.o,$^) -o $@
	$(Q)$(PYTHON) scripts/localize.py nacre_ $@

$(LIBRARIES:%=$(OUT)/%.a): $(OUT)/%.a: $(OBJ)/%.o
	$(Q)rm -f $@ && $(ZIG) ar rcs $@ $<

# Never unloaded: the fault handler and the destructors of threads' data point into it.
$(LIBRARIES:%=$(OUT)/%.so.$(ABI)): packaging/exports.map
	$(call step,link)
	$(Q)$(HOST_CC) -shared $(filter %.o,$^) $(SHARED_FLAGS) $(filter-out -pie,$(HOST_LDFLAGS)) -Wl,-z,nodelete \
		-Wl,-soname,$(@F) -Wl,--version-script=packaging/exports.map -lm -o $@

$(LIBRARIES:%=$(OUT)/%.so): %: %.$(ABI)
	$(Q)ln -sf $(<F) $@

INSTALLED = $(DESTDIR)$(PREFIX)
# $(call install_template,NAME,FOLDER)
install_template = sed -e 's|@PREFIX@|$(PREFIX)|' -e 's|@VERSION@|$(VERSION)|' -e 's|@ABI@|$(ABI)|' packaging/$(1).in \
	| install -D -m 644 /dev/stdin '$(INSTALLED)/$(2)/$(1)'

install: all
	$(if $(filter /%,$(firstword $(PREFIX))),,$(error PREFIX must be an absolute path, such as $$HOME/.local))
	@printf '  %-7s %s\n' install '$(INSTALLED)'
	$(Q)install -D -m 755 -t '$(INSTALLED)/bin' $(OUT)/nacre
	$(Q)install -D -m 644 -t '$(INSTALLED)/include' include/nacre.h include/nacre_host.h
	$(Q)install -D -m 644 -t '$(INSTALLED)/lib' $(LIBRARIES:%=$(OUT)/%.a) $(LIBRARIES:%=$(OUT)/%.so.$(ABI))
	$(Q)install -D -m 644 -t '$(INSTALLED)/share/doc/nacre' LICENSE NOTICE packaging/nacre-gateway.service
	$(Q)$(foreach name,$(LIBRARIES),ln -sf $(name).so.$(ABI) '$(INSTALLED)/lib/$(name).so' &&) true
	$(Q)$(call install_template,nacre.pc,lib/pkgconfig)
	$(Q)$(call install_template,nacre-host.pc,lib/pkgconfig)
	$(Q)$(call install_template,nacre-config.cmake,lib/cmake/nacre)
	$(Q)$(call install_template,nacre-config-version.cmake,lib/cmake/nacre)
