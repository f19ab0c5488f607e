// A schedule explains itself: as text, as a Graphviz graph, or as a timeline.
#include "sched/schedule.h"

#include <stdio.h>

typedef struct report {
    const skein_schedule *schedule;
    skein_report kind;
    skein_stream out;
    bool ok;
} report;

// For the report's own words and numbers. Names go through put_name.
SKEIN_PRINTF(2, 3) static void put(report *report, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    report->ok = report->ok && report->out.transfer(text, strlen(text), report->out.data);
}

// JSON and Graphviz escape quotes and backslashes alike; Graphviz also reads HTML entities.
static void put_name(report *report, const char *name) {
    for (; *name; name++) {
        if ((unsigned char)*name < ' ')
            put(report, " ");
        else if (report->kind != SKEIN_REPORT_TEXT && strchr("\"\\", *name))
            put(report, "\\%c", *name);
        else if (report->kind == SKEIN_REPORT_DOT && *name == '&')
            put(report, "&amp;");
        else
            put(report, "%c", *name);
    }
}

static void put_group(report *report, const sk_group *group) {
    SK_EACH (sk_system *, system, group->systems) {
        if (system != group->systems.items) put(report, " + ");
        put_name(report, (*system)->desc.name);
    }
}

static void put_cause(report *report, sk_conflict conflict) {
    static const char *const words[] = {"", ", own rows", ", other entities", ", resource",
                                        "before/after"};
    if (conflict.component)
        put_name(report, sk_name_of(report->schedule->world, conflict.component));
    put(report, "%s", words[conflict.cause]);
}

static void put_edges(report *report, const sk_stage *stage) {
    sk_system *const *order = report->schedule->order.items;
    for (size_t i = stage->first_system; i < stage->end_system; i++)
        for (size_t j = i + 1; j < stage->end_system; j++) {
            sk_conflict conflict = sk_conflict_between(report->schedule->world, order[i], order[j]);
            if (!conflict.cause) continue;
            bool pipelined = order[i]->group == order[j]->group;
            if (report->kind == SKEIN_REPORT_DOT) {
                put(report, "    s%zu -> s%zu [style=%s, label=\" ", i, j,
                    pipelined ? "dashed" : "solid");
                put_cause(report, conflict);
                put(report, "\"];\n");
                continue;
            }
            put(report, "  edge    ");
            put_name(report, order[i]->desc.name);
            put(report, " -> ");
            put_name(report, order[j]->desc.name);
            put(report, ": ");
            put_cause(report, conflict);
            put(report, " (%s)\n", pipelined ? "pipelined" : "barrier");
        }
}

static uint64_t weight_of(const sk_group *group) {
    uint64_t weight = 0;
    SK_EACH (sk_system *, system, group->systems)
        weight += (*system)->nanoseconds + 1; // untimed, each counts as 1
    return weight;
}

static void put_critical_path(report *report, const sk_stage *stage) {
    const skein_allocator *allocator = &report->schedule->world->allocator;
    const sk_group *groups = report->schedule->groups.items + stage->first_group;
    size_t count = stage->end_group - stage->first_group, at = 0;
    struct {
        uint64_t length; // of the longest path that starts here
        size_t next;     // on it; 0 at its end
    } *paths = sk_new(allocator, count * sizeof *paths);
    report->ok &= paths != NULL;
    if (!paths) return;
    for (size_t i = count; i-- > 0;) {
        paths[i].length += weight_of(&groups[i]);
        SK_EACH (const size_t, before, groups[i].after)
            if (paths[i].length > paths[*before].length) {
                paths[*before].length = paths[i].length;
                paths[*before].next = i;
            }
    }
    for (size_t i = 0; i < count; i++) at = paths[i].length > paths[at].length ? i : at;
    put(report, "  critical path: ");
    do {
        put_group(report, &groups[at]);
        at = paths[at].next;
        put(report, at ? " -> " : "\n");
    } while (at);
    sk_delete(allocator, paths, count * sizeof *paths);
}

static const char *manner_of(const sk_system *system) {
    if (system->desc.exclusive) return "exclusive";
    if (system->desc.on_caller) return "on the calling thread";
    if (!system->query) return "once a step";
    return system->desc.serial ? "rows in order" : "spread over rows";
}

static void put_system(report *report, const sk_system *system, const char *separator) {
    put_name(report, system->desc.name);
    put(report, "%s%s%s", separator, manner_of(system), system->enabled ? "" : ", disabled");
    if (system->desc.every > 1)
        put(report, ", every %llu steps", (unsigned long long)system->desc.every);
    if (report->schedule->desc.timed && system->runs)
        put(report, ", %llu us a run",
            (unsigned long long)(system->nanoseconds / system->runs / 1000));
}

static void put_text(report *report) {
    const skein_schedule *schedule = report->schedule;
    SK_EACH (const sk_stage, stage, schedule->stages) {
        int phase = schedule->order.items[stage->first_system]->desc.phase;
        put(report, "stage %td", stage - schedule->stages.items + 1);
        if (phase == INT32_MIN)
            put(report, ", before all phases\n");
        else
            put(report, ", phase %d\n", phase);
        for (size_t i = stage->first_system; i < stage->end_system; i++) {
            put(report, "  system  ");
            put_system(report, schedule->order.items[i], ": ");
            put(report, "\n");
        }
        put_edges(report, stage);
        for (size_t i = stage->first_group; i < stage->end_group; i++) {
            if (schedule->groups.items[i].systems.count == 1) continue;
            put(report, "  pipelined group: ");
            put_group(report, &schedule->groups.items[i]);
            put(report, "\n");
        }
        put_critical_path(report, stage);
    }
}

static void put_dot(report *report) {
    const skein_schedule *schedule = report->schedule;
    put(report, "digraph schedule {\n    compound=true;\n    node [shape=box];\n");
    SK_EACH (const sk_stage, stage, schedule->stages) {
        ptrdiff_t number = stage - schedule->stages.items + 1;
        put(report, "    subgraph cluster_%td {\n    label=\"stage %td\";\n", number, number);
        for (size_t i = stage->first_group; i < stage->end_group; i++) {
            const sk_group *group = &schedule->groups.items[i];
            put(report, "    subgraph %s%zu {\n    label=pipelined; style=dashed;\n",
                group->systems.count > 1 ? "cluster_group" : "alone", i);
            SK_EACH (sk_system *, system, group->systems) {
                put(report, "    s%u [label=\"", (*system)->place);
                put_system(report, *system, "\\n");
                put(report, "\"];\n");
            }
            put(report, "    }\n");
        }
        put_edges(report, stage);
        put(report, "    }\n");
        if (number > 1)
            put(report, "    s%zu -> s%zu [ltail=cluster_%td, lhead=cluster_%td, minlen=2];\n",
                stage->first_system - 1, stage->first_system, number - 1, number);
    }
    put(report, "}\n");
}

// Microseconds, from whole numbers: printf would write the decimal sign of the host's locale.
static void put_time(report *report, const char *key, uint64_t nanoseconds) {
    put(report, ",\"%s\":%llu.%03u", key, (unsigned long long)(nanoseconds / 1000),
        (unsigned)(nanoseconds % 1000));
}

// The first of the groups that stand at the same depth of the same stage.
static size_t wave_of(const skein_schedule *schedule, const sk_system *system) {
    const sk_stage *stage = schedule->stages.items;
    while (stage->end_group <= system->group) stage++;
    size_t first = stage->first_group;
    while (schedule->groups.items[first].systems.items[0]->level != system->level &&
           first < system->group)
        first++;
    return first;
}

static void put_trace(report *report) {
    const skein_schedule *schedule = report->schedule;
    unsigned workers = skein_pool_threads(schedule->desc.pool) - 1;
    size_t lost = 0;
    put(report, "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"name\":\"process_name\",\"args\":{"
                "\"name\":\"skein\"}}");
    for (const sk_lane *lane = schedule->lanes; lane < schedule->lanes + schedule->lane_count;
         lane++) {
        lost += lane->lost_spans;
        if (lane->spans.count)
            put(report,
                ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":%u,\"name\":\"thread_name\",\"args\":{\"name\":"
                "\"%s %u\"}}",
                lane->index + 1, lane->index < workers ? "worker" : "caller",
                1 + (lane->index < workers ? lane->index : lane->index - workers));
        SK_EACH (const sk_span, span, lane->spans) {
            put(report, ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":%u,\"name\":\"", lane->index + 1);
            if (!span->part)
                put_group(report, &schedule->groups.items[span->system->group]);
            else if (span->system)
                put_name(report, span->system->desc.name);
            put(report, "%s%s\"", span->part && span->system ? ": " : "",
                span->part ? span->part : "");
            put_time(report, "ts", span->began - schedule->began_ns);
            put_time(report, "dur", span->ended - span->began);
            put(report, ",\"cat\":\"%s\",\"args\":{\"step\":%llu",
                span->is_piece ? "piece" : "whole", (unsigned long long)span->step);
            if (span->system)
                put(report, ",\"group\":%zu,\"wave\":%zu", span->system->group,
                    wave_of(schedule, span->system));
            put(report, "}}");
        }
    }
    put(report, "\n],\"otherData\":{\"spans_left_out\":%zu}}\n", lost);
}

skein_status skein_schedule_report(skein_schedule *schedule, skein_report kind, skein_stream out) {
    skein_world *world = schedule->world;
    if (world->in_step)
        return sk_world_fail(world, SKEIN_BUSY, "a schedule cannot report during a step");
    if (kind == SKEIN_REPORT_TRACE && !schedule->desc.timed)
        return sk_world_fail(world, SKEIN_INVALID, "only a timed schedule has a timeline");
    SKEIN_TRY(sk_plan(schedule));
    report report = {schedule, kind, out, true};
    if (kind == SKEIN_REPORT_TRACE)
        put_trace(&report);
    else if (kind == SKEIN_REPORT_DOT)
        put_dot(&report);
    else
        put_text(&report);
    return report.ok ? SKEIN_OK
                     : sk_world_fail(world, SKEIN_IO, "the schedule's report could not be written");
}
