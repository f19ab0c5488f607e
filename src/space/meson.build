core_sources += files(
  'batch_buffer.c',
  'contest.c',
  'halo.c',
  'lattice.c',
  'reorder_rows.c',
  'row_list.c',
  'search.c',
  'search_radius.c',
  'single.c',
  'sorter.c',
  'strips.c',
  'turns.c',
)
