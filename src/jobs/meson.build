hwloc = dependency('hwloc', version: '>=2.4', required: get_option('hwloc'))

core_sources += files(
  'graph.c',
  'loop.c',
  'pool.c',
  'sleep.c',
  'steal.c',
  'topology.c',
  'worker.c',
  hwloc.found() ? 'topology_hwloc.c' : 'topology_flat.c',
)
