core_sources += files(
  'cast.c',
  'inside.c',
  'move.c',
  'near.c',
  'raster.c',
  'tree.c',
  'walls.c',
)
