player_sources = []
foreach name : ['player.html', 'player.css', 'player.js', 'scene.js']
  player_sources += custom_target(name.underscorify(), input: name, output: name + '.c', capture: true,
                                  command: ['sh', files('embed'), 'sk_' + name.underscorify(), '@INPUT@'])
endforeach
