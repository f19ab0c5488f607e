player_sources = []
foreach name : ['player.html', 'player.css', 'data.js', 'scene.js', 'camera.js', 'panel.js', 'player.js']
  player_sources += custom_target(name.underscorify(), input: name, output: name + '.c', capture: true,
                                  command: ['sh', files('embed'), 'sk_' + name.underscorify(), '@INPUT@'])
endforeach
