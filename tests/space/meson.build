units += {'lattice': {'sources': files('contest.c', 'lattice.c')}}

foreach name, flags : variants
  units += {'search-' + name: {'sources': files('search.c'), 'c_args': flags}}
endforeach
