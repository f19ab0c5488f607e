# The tests build these again, outside the tree and against the installed files.
foreach name : ['movement', 'scene_query', 'interfaces', 'storage']
  executable(name, name + '.c', dependencies: skein_dep)
endforeach
if get_option('sim')
  my_flock = shared_module('my_flock', 'my_flock.c', name_prefix: '', dependencies: skein_sim_dep)
  predator = shared_module('predator', 'predator.c', name_prefix: '', dependencies: skein_sim_dep)
endif
