#include "cli/sampling.h"

#include <string.h>

#include "base/plugins.h"
#include "cli/console.h"
#include "report/text.h"

enum { MAX_COMPLAINTS = 10 };

bool sampling_take_choice(RunOptions *options, const char *text, Error *error)
{
    size_t used = strlen(options->timed_kernels), room = sizeof options->timed_kernels - used;
    if ((size_t)snprintf(options->timed_kernels + used, room, "%s%s", used ? "," : "", text) >= room)
        return fail(error, ERROR_INVALID, "--time-kernels takes at most %d bytes in all",
                    MAX_CHOICE_BYTES - 1);
    LaunchChoice choice;
    bool is_valid = launch_choice_parse(&choice, options->timed_kernels, error);
    launch_choice_free(&choice);
    return is_valid || fail(error, ERROR_INVALID, "--time-kernels: %s", error->message);
}

static const char *active_observer(const Config *config)
{
    if (config->plugins)
        LIST_EACH(part, config->plugins->parts)
            if (part->kind == HEDDLE_ADD_OBSERVER && config->plugin_settings[part->choice])
                return part->name;
    return NULL;
}

bool sampling_check(const Options *options, Error *error)
{
    const RunOptions *run = &options->run;
    if (!times_only_some(run))
        return true;
    const char *option = run->samples ? "--sample" : "--time-kernels";
    if (run->functional)
        return fail(error, ERROR_INVALID, "%s times some launches, and --functional none", option);
    if (options->faults_path)
        return fail(error, ERROR_INVALID, "--faults counts the cycles of a run that is timed in full, not %s",
                    option);
    const char *watcher = run->checks             ? "--check"
                          : options->trace.path   ? "--trace"
                          : options->trace.thread ? "--trace-thread"
                                                  : NULL;
    if (run->samples && watcher)
        return fail(error, ERROR_INVALID,
                    "--sample runs some launches twice, so %s needs --time-kernels instead", watcher);
    if (run->samples && active_observer(&run->config))
        return fail(error, ERROR_INVALID,
                    "--sample runs some launches twice, so the observer '%s' needs --time-kernels instead",
                    active_observer(&run->config));
    return true;
}

static void explain(const ChoiceItem *item)
{
    say("--time-kernels %s matched nothing: %s", item->text,
        !item->has_named ? "no such kernel was launched" : "there were too few launches, which count from 0");
}

void sampling_end(const Options *options, const Results *results)
{
    if (!*options->run.timed_kernels)
        return;
    LaunchChoice choice;
    launch_choice_parse(&choice, options->run.timed_kernels, &(Error){0});
    LIST_EACH(process, results->processes) {
        launch_choice_next_program(&choice);
        LIST_EACH(launch, process->launches)
            launch_choice_next(&choice, launch->function ? launch->function->symbol : NULL);
    }
    size_t unmatched = 0;
    LIST_EACH(item, choice.items)
        if (!item->has_chosen && unmatched++ < MAX_COMPLAINTS)
            explain(item);
    if (unmatched > MAX_COMPLAINTS)
        say("nor did %s more", text_count(unmatched - MAX_COMPLAINTS).text);
    launch_choice_free(&choice);
}
