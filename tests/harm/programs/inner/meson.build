inner_plugin = shared_module('inner', '../plugin.c', override_options: as_users_build)
