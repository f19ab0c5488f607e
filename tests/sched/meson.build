units += {'sched': {'sources': files('events.c', 'rates.c', 'systems.c')}}
