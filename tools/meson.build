# How the libraries and the command are compiled, for the record that `skein bench` keeps.
build_flags = ['-O' + get_option('optimization')] + same_bits_flags + get_option('c_args')
build_flags += get_option('b_lto') ? ['-flto'] : []
build_flags += get_option('b_sanitize') != 'none' ? ['-fsanitize=' + get_option('b_sanitize')] : []
build_flags += get_option('assertions') ? ['-DSK_ASSERTIONS'] : []
build = configuration_data()
build.set_quoted('BUILD_FLAGS', ' '.join(build_flags))
configure_file(output: 'build_flags.h', configuration: build)

command_parts = static_library('command', files(
  'command/arguments.c', 'command/dispatch.c', 'command/errors.c', 'command/measure.c',
  'command/models.c', 'command/movie.c', 'command/options.c', 'command/plot.c', 'command/pool.c',
  'command/progress.c', 'command/request.c', 'command/resume_hint.c', 'command/run.c',
  'command/scenario.c', 'command/signals.c', 'command/summary.c', 'command/sweep.c',
  'command/topology.c',

  'bench/bench.c', 'bench/chain.c', 'bench/compare.c', 'bench/csv.c', 'bench/findings.c',
  'bench/machine.c', 'bench/measure.c', 'bench/page.c', 'bench/plan.c', 'bench/probes.c',
  'bench/projection.c', 'bench/saved.c', 'bench/scaling.c', 'bench/score.c', 'bench/statistics.c',
  'bench/sustain.c', 'bench/table.c', 'bench/workloads.c',
), include_directories: 'command', dependencies: [skein_sim_dep, cjson, threads])

command_options = {
  'link_with': command_parts,
  'install': installs,
  # The first is relative, so that an installed tree still runs after it is moved.
  'install_rpath': '$ORIGIN/..' / get_option('libdir') + ':' + library_folder,
}
command = executable('skein', 'command/main.c', dependencies: skein_sim_dep, kwargs: command_options)
if mpi.found()
  mpi_command = executable('skein-mpi', 'command/main_mpi.c', dependencies: [skein_sim_dep, transport_dep],
                           kwargs: command_options)
endif
