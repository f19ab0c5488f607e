units += {'jobs': {'sources': files('pool.c', 'topology.c'), 'link_args': '-Wl,--wrap=pthread_create'}}
