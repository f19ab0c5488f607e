subdir('player')
sim_sources += files(
  'base64.c',
  'camera.c',
  'drawing.c',
  'floor_plan.c',
  'movie.c',
  'page.c',
  'page_frame.c',
  'page_head.c',
  'paint.c',
  'plot_drawing.c',
  'plots.c',
  'png.c',
  'style.c',
  'svg.c',
  'theme.c',
)
