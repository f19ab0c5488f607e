core_sources += files(
  'diffusion.c',
  'grid.c',
  'march.c',
  'obstacles.c',
  'stencil.c',
)
