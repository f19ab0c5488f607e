// See history.h.
#include "run/history.h"

static skein_status add_row(sk_history *history, skein_sim *sim, skein_error *error) {
    if (!history->stream.transfer) return SKEIN_OK;
    size_t start = history->rows.count;
    size_t metrics = sim->model->metric_count;
    sk_measure_metrics(sim);
    if (!sk_resize(sk_allocator_of(sim), history->rows, start + 1 + metrics))
        return sk_no_memory(error, "the history of the metrics");
    history->rows.items[start] = (double)sk_step_of(sim);
    memcpy(&history->rows.items[start + 1], sim->readings, metrics * sizeof *sim->readings);
    return SKEIN_OK;
}

skein_status sk_history_add(sk_history *history, skein_sim *sim, skein_error *error) {
    return sk_step_of(sim) % history->every == 0 ? add_row(history, sim, error) : SKEIN_OK;
}

skein_status sk_history_add_last(sk_history *history, skein_sim *sim, skein_error *error) {
    return sk_step_of(sim) % history->every != 0 ? add_row(history, sim, error) : SKEIN_OK;
}

skein_status sk_history_deliver(const sk_history *history, skein_error *error) {
    skein_stream stream = history->stream;
    size_t size = history->rows.count * sizeof *history->rows.items;
    if (!size || stream.transfer(history->rows.items, size, stream.data)) return SKEIN_OK;
    return sk_fail(error, SKEIN_IO, "the stream refused the history of the metrics");
}
