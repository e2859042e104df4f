/* Plays the simulator's end of the link to `heddle run`, so that tests can give the command exact records.
 * Its arguments are steps:
 *
 *   FIELD=N          sets a counter, a field of the record, or the count of `opcode.NAME`
 *   send SYMBOL      sends the record as a new launch
 *   resend SYMBOL    sends it in place of the last
 *   flood N          sends it as N launches
 *   time CYCLES      sends the length of the timeline
 *   report REASON    reports that reason
 *   warn TEXT        reports the text
 *   print TEXT       writes a line
 *   exit N, raise N  ends with that status or signal
 *   options          prints what the command has asked for
 *   close            closes every descriptor but the standard three, and reuses the first
 *   hang             waits for ever
 */
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "report/counter_table.h"
#include "report/report.h"

typedef struct {
    Session *session;
    RunOptions options;
    KernelRecord record;
} Fake;

static bool is(const char *word, const char *name) { return strcmp(word, name) == 0; }

static void set_field(KernelRecord *record, const char *name, uint64_t value)
{
#define FIELD(word, field) \
    if (is(name, word))    \
        record->field = value;
    FIELD("launch", launch)
    FIELD("finished", finished)
    FIELD("grid", grid[0])
    FIELD("block", block[0])
    FIELD("groups_per_core", groups_per_core)
    FIELD("groups_finished", groups_finished)
    FIELD("occupancy_limit", occupancy_limit)
    FIELD("start_cycle", start_cycle)
    FIELD("cycles", cycles)
    FIELD("warp_instructions", warp_instructions)
    FIELD("thread_instructions", thread_instructions)
    FIELD("by_class.fp32", by_class[UNIT_FP32])
    FIELD("by_active_lanes.7", by_active_lanes[7])
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        FIELD(counter_table[i].name, counters.values[i])
    if (strncmp(name, "opcode.", strlen("opcode.")) == 0) {
        OpcodeCount *opcode = &record->by_opcode[record->opcode_count++];
        snprintf(opcode->name, sizeof opcode->name, "%s", name + strlen("opcode."));
        opcode->count = value;
    }
}

static void send_launches(Fake *fake, const char *symbol, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++, fake->record.start_cycle += fake->record.cycles) {
        session_send_kernel(fake->session, symbol, &fake->record);
        fake->record.launch++;
    }
}

static void step_with_operand(Fake *fake, const char *step, const char *operand)
{
    uint64_t number = strtoull(operand, NULL, 10);
    if (is(step, "resend"))
        fake->record.launch--;
    if (is(step, "send") || is(step, "resend"))
        send_launches(fake, operand, 1);
    else if (is(step, "flood"))
        send_launches(fake, "flood", number);
    else if (is(step, "time"))
        session_send_time(fake->session, number, 0.25, false);
    else if (is(step, "warn"))
        session_report(fake->session, STOP_FINISHED, operand);
    else if (is(step, "print"))
        puts(operand);
    else if (is(step, "raise"))
        raise((int)number);
    else if (is(step, "exit"))
        exit((int)number);
    for (StopReason reason = 0; is(step, "report") && reason <= STOP_SIGNAL; reason++)
        if (is(operand, stop_reason_name(reason)))
            session_report(fake->session, reason, "reported");
}

static void print_options(const RunOptions *options)
{
    printf("cores=%" PRIu64 " functional=%d threads=%u cycles=%" PRId64 " instructions=%" PRId64
           " kernels=%" PRId64 "\n",
           options->config.core_count, options->functional, options->threads, (int64_t)options->max_cycles,
           (int64_t)options->max_instructions, (int64_t)options->max_kernels);
}

int main(int argc, char **argv)
{
    static Fake fake = {
        .record = {.finished = true, .grid = {1000, 1, 1}, .block = {256, 1, 1}, .groups_per_core = 8}};
    Error error;
    setlinebuf(stdout);
    fake.session = session_connect(&fake.options, &error);
    if (!fake.session) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    for (int i = 1; i < argc; i++) {
        char *step = argv[i], *equals = strchr(step, '=');
        if (equals) {
            *equals = '\0';
            set_field(&fake.record, step, strtoull(equals + 1, NULL, 10));
        } else if (is(step, "options")) {
            print_options(&fake.options);
        } else if (is(step, "close")) {
            closefrom(STDERR_FILENO + 1);
            open("/dev/null", O_WRONLY);
        } else if (is(step, "hang")) {
            for (;;)
                pause();
        } else if (++i < argc) {
            step_with_operand(&fake, step, argv[i]);
        }
    }
    return 0;
}
