/* The command's text files. Each input is written to a file in the current folder, and read from there. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/calibrate/measurements.h"
#include "cli/config_load.h"
#include "cli/fault_file.h"
#include "cli/saved_statistics.h"
#include "cli/sweep/sweep_file.h"
#include "cli/values.h"
#include "targets.h"
#include "tools/faults/line.h"

static const char *write_input(const char *name, const void *bytes, size_t size)
{
    remove(name); /* a file system may flush a file that is overwritten */
    FILE *file = fopen(name, "w");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file))
        abort();
    return name;
}

static bool holds(const uint8_t *bytes, size_t size, const char *word)
{
    return memmem(bytes, size, word, strlen(word));
}

/* What is accepted must be accepted again as `heddle config` prints it. */
static void check_settings(const Config *config)
{
    Config again;
    config_init(&again);
    Error error;
    for (const Setting *setting = settings; setting < settings + setting_count; setting++) {
        SettingText value = setting_format(config, setting);
        if (!setting_parse(&again, setting, value.text, &error) ||
            strcmp(value.text, setting_format(&again, setting).text) != 0)
            abort();
    }
}

/* Heddle's own files, and GPGPU-Sim's. */
bool fuzz_settings(const uint8_t *bytes, size_t size)
{
    char *text = allocate(size, 1);
    for (size_t index = 0; index < size; index++)
        text[index] = bytes[index] == '/' ? '_' : (char)bytes[index]; /* no base outside this folder */
    const char *path = write_input(holds(bytes, size, "-gpgpu") ? "input.config" : "input.ini", text, size);
    free(text);
    Config config;
    Error error = {0};
    bool accepted = verdict(config_load(&(ConfigRequest){.gpu = path}, &config, &error), &error);
    if (accepted)
        check_settings(&config);
    remove(path);
    return accepted;
}

static void check_fault(const InjectedFault *fault)
{
    char line[FAULT_LINE_BYTES];
    fault_print(fault, line);
    InjectedFault again;
    Error error;
    if (!fault_parse(line, &again, &error) || again.cycle != fault->cycle || again.core != fault->core ||
        again.structure != fault->structure || again.bit != fault->bit || again.effect != fault->effect ||
        again.width != fault->width)
        abort();
}

bool fuzz_faults(const uint8_t *bytes, size_t size)
{
    static const char *const gpus[] = {"h100", "mi210", "hd5870"};
    static Config configs[COUNT_OF(gpus)];
    Config *config = &configs[size % COUNT_OF(gpus)];
    if (!config->core_count)
        *config = preset_config(gpus[config - configs]);
    InjectedFaults faults = {0};
    Error error = {0};
    bool accepted = fault_file_read(write_input("input.faults", bytes, size), config, &faults, &error);
    LIST_EACH(fault, faults)
        check_fault(fault);
    free(faults.items);
    return verdict(accepted, &error);
}

static bool read_sweep(const char *path, Error *error)
{
    SweepFile sweep;
    bool accepted = sweep_file_read(&sweep, path, error);
    if (accepted)
        configuration_label(&sweep, configuration_count(&sweep) - 1, sweep.x_axis);
    sweep_file_free(&sweep);
    return accepted;
}

static bool read_measurements(const char *path, Error *error)
{
    Measurements figures = {0};
    bool accepted = measurements_read(&figures, path, error) && measurements_check_facts(&figures, error);
    measurements_free(&figures);
    return accepted;
}

static bool read_statistics(const char *path, Error *error)
{
    SavedStatistics saved;
    bool accepted = saved_statistics_load(&saved, path, error);
    KernelRecord record;
    for (size_t number = 0; accepted && number < json_array_size(saved.launches); number++)
        saved_statistics_launch(&saved, number, &record);
    saved_statistics_free(&saved);
    return accepted;
}

/* Sweep files, and the other texts that the command reads: a card's measurements, and saved statistics. */
bool fuzz_sweep(const uint8_t *bytes, size_t size)
{
    const char *path = write_input("input", bytes, size);
    Error error = {0};
    bool accepted = size && *bytes == '{'          ? read_statistics(path, &error)
                    : holds(bytes, size, "suite,") ? read_measurements(path, &error)
                                                   : read_sweep(path, &error);
    return verdict(accepted, &error);
}
