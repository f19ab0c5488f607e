command_sources = files(
  'command/describe.c', 'command/errors.c', 'command/main.c', 'command/options.c', 'command/progress.c',
  'command/run.c', 'command/scenario.c', 'command/summary.c',
)
# The path is relative, so that an installed tree still runs after it is moved.
command = executable('skein', command_sources, dependencies: [skein_sim_dep, cjson], install: true,
                     install_rpath: '$ORIGIN/..' / get_option('libdir') + ':' + library_folder)
