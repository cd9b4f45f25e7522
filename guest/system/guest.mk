$(eval $(call command_guest,system))
