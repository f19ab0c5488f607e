units += {'lattice': {'sources': files('lattice.c')}}

foreach name, flags : variants
  units += {'search-' + name: {'sources': files('search.c'), 'c_args': flags}}
endforeach
