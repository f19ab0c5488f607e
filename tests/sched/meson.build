units += {'sched': {'sources': files('systems.c')}}
