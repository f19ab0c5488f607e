core_sources += files(
  'adjacency.c',
  'batch.c',
  'contest.c',
  'curve.c',
  'halo.c',
  'index.c',
  'index_lists.c',
  'index_query.c',
  'lattice.c',
  'lottery.c',
  'outcomes.c',
  'radii.c',
  'release_1.c',
  'reorder_rows.c',
  'row_list.c',
  'search.c',
  'search_add.c',
  'search_links.c',
  'search_nearest.c',
  'search_radius.c',
  'search_sequential.c',
  'search_sight.c',
  'search_walls.c',
  'search_words.c',
  'sorted.c',
  'sorter.c',
  'standings.c',
  'strips.c',
  'tiles.c',
  'tree.c',
  'turns.c',
  'words.c',
)

# The inner loops are compiled for each dimension, precision and instruction set.
vector_sources = files('vector/classify.c', 'vector/nearest.c', 'vector/routines.c', 'vector/sieve.c',
                       'vector/walk.c')
vector_levels = {'plain': []}
if host_machine.cpu_family() == 'x86_64'
  vector_levels += {'avx2': ['-mavx2', '-mbmi2']}
endif
vector_objects = []
foreach level, level_flags : vector_levels
  foreach dim : ['2', '3']
    foreach precision, precision_flags : {'single': [], 'double': ['-DSKEIN_DOUBLE']}
      variant = '@0@d_@1@_@2@'.format(dim, precision, level)
      part = static_library('vector_' + variant, vector_sources,
                            c_args: ['-DSK_VARIANT=' + variant, '-DSKEIN_DIM=' + dim, precision_flags, level_flags],
                            include_directories: [public_headers, private_headers],
                            gnu_symbol_visibility: 'hidden', pic: true)
      vector_objects += part.extract_all_objects(recursive: false)
    endforeach
  endforeach
endforeach
