command_parts = static_library('command', files(
  'command/describe.c', 'command/dispatch.c', 'command/errors.c', 'command/measure.c',
  'command/movie.c', 'command/options.c', 'command/pool.c',
  'command/progress.c', 'command/resume_hint.c', 'command/run.c', 'command/scenario.c',
  'command/signals.c', 'command/summary.c', 'command/sweep.c',

  'bench/bench.c', 'bench/chain.c', 'bench/compare.c', 'bench/machine.c', 'bench/measure.c',
  'bench/page.c', 'bench/projection.c', 'bench/table.c', 'bench/workloads.c',
), include_directories: 'command', dependencies: [skein_sim_dep, cjson, threads])

command_options = {
  'link_with': command_parts,
  'install': true,
  # The first is relative, so that an installed tree still runs after it is moved.
  'install_rpath': '$ORIGIN/..' / get_option('libdir') + ':' + library_folder,
}
command = executable('skein', 'command/main.c', dependencies: skein_sim_dep, kwargs: command_options)
if mpi.found()
  mpi_command = executable('skein-mpi', 'command/main_mpi.c', dependencies: [skein_sim_dep, transport_dep],
                           kwargs: command_options)
endif
