/* The rows of the settings' tables at run time, for whatever reads, checks or prints a Config. */
#pragma once

#include "base/config.h"
#include "base/error.h"

typedef enum {
    SETTING_NUMBER,
    SETTING_POWER_OF_TWO,
    SETTING_SIZE,
    SETTING_SWITCH,
    SETTING_CHOICE,
    SETTING_TEXT,
} SettingKind;

typedef struct {
    const char *name; /* section.key */
    SettingKind kind;
    size_t offset; /* in a Config */
    uint64_t initial, least, most;
    const char *initial_text;
    const char *unit;    /* of a number or a size */
    const char *choices; /* of a switch or a choice: "a|b|c" */
    const char *meaning;
} Setting;

extern const Setting settings[];
extern const size_t setting_count;

static inline void *setting_field(Config *config, const Setting *setting)
{
    return (char *)config + setting->offset;
}

static inline const char *setting_text(const Config *config, const Setting *setting)
{
    return (const char *)config + setting->offset;
}

static inline uint64_t setting_number(const Config *config, const Setting *setting)
{
    return *(const uint64_t *)setting_text(config, setting);
}

typedef struct {
    char text[SETTING_TEXT_BYTES];
} SettingText;

/* The word for a switch's or a choice's value; empty past the last. */
SettingText setting_choice(const Setting *setting, uint64_t index);

/* Data moves on both edges of the clock. */
static inline double dram_peak_bytes_per_us(const Config *config)
{
    return (double)(config->dram_channels * config->dram_bus_width * config->dram_clock) * 2 / 8;
}

/* The fields of a Config that cannot hold together, up to a NULL. */
typedef struct {
    const uint64_t *fields[6];
} Conflict;

/* Refuses combinations of settings that no GPU can have. Each must already be within its own range. */
bool config_check(const Config *config, Conflict *conflict, Error *error);
