sh_SOURCES := $(wildcard guest/sh/*.c guest/sh/*/*.c) $(REGEX_SOURCES) $(TIME_SOURCES) $(COMMON_SOURCES)
sh_STACK := 1048576
sh_COMMANDS := bash sh echo printf test [ true false pwd kill
$(eval $(call library_guest,sh))
