math = cc.find_library('m', required: false)
threads = dependency('threads')
hwloc = dependency('hwloc', version: '>=2.4', required: get_option('hwloc'))
linux = get_option('platform') == 'auto' and host_machine.system() == 'linux'

# Both libraries use these, and neither exports them.
support_sources = files(
  'base/arena.c', 'base/error.c', 'base/hash.c', 'base/memory.c', 'base/radix.c', 'base/ranks.c', 'base/spelling.c',
  linux ? 'base/platform_linux.c' : 'base/platform_posix.c',
)
core_sources = files(
  'base/alarm.c', 'base/allocator.c', 'base/map.c', 'base/simd.c', 'base/tally.c', 'base/version.c',

  'jobs/graph.c', 'jobs/loop.c', 'jobs/pool.c', 'jobs/seat.c', 'jobs/sleep.c', 'jobs/steal.c',
  'jobs/topology.c', hwloc.found() ? 'jobs/topology_hwloc.c' : 'jobs/topology_flat.c',

  'ecs/apply.c', 'ecs/batch.c', 'ecs/bulk.c', 'ecs/commands.c', 'ecs/component.c', 'ecs/digest.c',
  'ecs/entity.c', 'ecs/filter.c', 'ecs/filter_text.c', 'ecs/frames.c', 'ecs/hierarchy.c',
  'ecs/interface.c', 'ecs/observer.c', 'ecs/order.c', 'ecs/query.c', 'ecs/resource.c',
  'ecs/snapshot.c', 'ecs/snapshot_read.c', 'ecs/snapshot_write.c', 'ecs/sparse.c', 'ecs/store.c',
  'ecs/table.c', 'ecs/value.c', 'ecs/view.c', 'ecs/visit.c', 'ecs/world.c',

  'sched/check.c', 'sched/conflict.c', 'sched/group.c', 'sched/order.c', 'sched/plan.c',
  'sched/report.c', 'sched/schedule.c', 'sched/spread.c', 'sched/step.c', 'sched/trace.c',
  'sched/turnover.c',

  'scene/delta_read.c', 'scene/delta_write.c', 'scene/mirror.c', 'scene/sync.c', 'scene/transform.c',

  'space/contest.c', 'space/desk.c', 'space/halo.c', 'space/lattice.c', 'space/resort.c', 'space/roster.c',
  'space/search.c', 'space/single.c', 'space/sorter.c', 'space/strips.c', 'space/sweep.c',
  'space/turns.c',
)

library_options = {
  'include_directories': [public_headers, private_headers],
  'gnu_symbol_visibility': 'hidden',
}
# Without the second flag, a call to an exported function could not be inlined even in its own file.
library_flags = ['-DSK_VERSION="@0@"'.format(meson.project_version())]
library_flags += cc.get_supported_arguments('-fno-semantic-interposition', '-fno-plt')

support = static_library('support', support_sources, pic: true, kwargs: library_options)
core_dependencies = [math, threads, hwloc]
core = both_libraries('skein', core_sources, objects: support.extract_all_objects(recursive: false),
                      c_args: library_flags, dependencies: core_dependencies,
                      version: meson.project_version(), install: true, kwargs: library_options)
skein_dep = declare_dependency(link_with: core, include_directories: public_headers,
                               dependencies: math)
meson.override_dependency('skein', skein_dep)
pkgconfig.generate(core, description: 'A data-oriented simulation engine', libraries: '-lm')

if not get_option('sim')
  subdir_done()
endif

subdir('io/player')
sim_sources = files(
  'io/cells.c', 'io/csv.c', 'io/file.c', 'io/frame.c', 'io/html.c', 'io/layout.c', 'io/number.c',
  'io/plots.c', 'io/png.c', 'io/pvd.c', 'io/scenario.c', 'io/table.c', 'io/text.c',
  'io/tracks.c', 'io/xyz.c',

  'sim/births.c', 'sim/capture.c', 'sim/catalog.c', 'sim/checkpoint.c', 'sim/fingerprint.c',
  'sim/import.c', 'sim/keys.c', 'sim/luggage.c', 'sim/measure.c', 'sim/pages.c', 'sim/populate.c',
  'sim/recorder.c', 'sim/run.c', 'sim/settings.c', 'sim/setup.c', 'sim/sim.c', 'sim/slabs.c',

  'sweep/design.c', 'sweep/factors.c', 'sweep/journal.c', 'sweep/report.c', 'sweep/row.c',
  'sweep/sweep.c',
)
cjson = dependency('libcjson')
sim_dependencies = [
  math, threads, cjson, dependency('libpng'), dependency('libzstd'), dependency('inih'),
  cc.find_library('csv'), cc.find_library('dl', required: false),
]
sim = both_libraries('skein-sim', sim_sources, player_sources,
                     objects: [support.extract_all_objects(recursive: false), model_objects],
                     c_args: library_flags, link_with: core, dependencies: sim_dependencies,
                     version: meson.project_version(), install: true,
                     install_rpath: '$ORIGIN', kwargs: library_options)
skein_sim_dep = declare_dependency(link_with: sim, compile_args: same_bits_flags,
                                   dependencies: skein_dep)
meson.override_dependency('skein-sim', skein_sim_dep)
pkgconfig.generate(sim, description: 'Agent-based models on Skein', requires: 'skein',
                   extra_cflags: same_bits_flags)

mpi = dependency('mpi', language: 'c', required: get_option('mpi'), include_type: 'system')
if mpi.found()
  transport = static_library('transport', 'mpi/transport.c', dependencies: mpi, kwargs: library_options)
  transport_dep = declare_dependency(link_with: transport, include_directories: 'mpi')
endif
