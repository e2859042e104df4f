#include "cli/values.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/nearest.h"
#include "report/text.h"

static const struct {
    const char *name;
    uint64_t bytes;
} size_units[] = {{"GiB", GIB}, {"MiB", MIB}, {"KiB", KIB}, {"B", 1}};

/* False, then true. */
static const char *const switch_words[][2] = {{"false", "true"}, {"off", "on"}, {"no", "yes"}, {"0", "1"}};

static uint64_t scale_of(const char *suffix, const char *unit)
{
    if (!*suffix || strcasecmp(suffix, unit) == 0)
        return 1;
    for (size_t i = 0; i < COUNT_OF(size_units) && strcmp(unit, "bytes") == 0; i++)
        if (strcasecmp(suffix, size_units[i].name) == 0)
            return size_units[i].bytes;
    return 0;
}

bool parse_count(const char *text, const char *unit, uint64_t *count)
{
    char *suffix;
    long double value = strtold(text, &suffix);
    uint64_t scale = scale_of(suffix + strspn(suffix, " \t"), unit);
    value *= scale;
    if (suffix == text || !scale || !(value >= 0 && value <= UINT64_MAX))
        return false;
    *count = (uint64_t)value;
    return *count == value;
}

static SettingText number_format(uint64_t number, const char *unit)
{
    SettingText value;
    snprintf(value.text, sizeof value.text, "%" PRIu64 "%s", number, unit);
    return value;
}

SettingText size_format(uint64_t bytes)
{
    for (size_t i = 0; bytes && size_units[i].bytes > 1; i++)
        if (bytes % size_units[i].bytes == 0)
            return number_format(bytes / size_units[i].bytes, size_units[i].name);
    return number_format(bytes, "");
}

SettingText setting_format(const Config *config, const Setting *setting)
{
    if (setting->kind == SETTING_TEXT) {
        SettingText value;
        snprintf(value.text, sizeof value.text, "%s", setting_text(config, setting));
        return value;
    }
    uint64_t number = setting_number(config, setting);
    if (setting->choices)
        return setting_choice(setting, number);
    return setting->kind == SETTING_SIZE ? size_format(number) : number_format(number, "");
}

SettingText setting_range(const Setting *setting)
{
    SettingText range;
    if (setting->choices)
        snprintf(range.text, sizeof range.text, "%s", setting->choices);
    else if (setting->kind == SETTING_TEXT)
        snprintf(range.text, sizeof range.text, "text of 1 to %d bytes", SETTING_TEXT_BYTES - 1);
    else if (setting->most == INT64_MAX)
        snprintf(range.text, sizeof range.text, "%" PRIu64 " or more%s%s", setting->least,
                 *setting->unit ? " " : "", setting->unit);
    else if (setting->kind == SETTING_SIZE)
        snprintf(range.text, sizeof range.text, "%.24s to %.24s, in bytes, KiB, MiB or GiB",
                 size_format(setting->least).text, size_format(setting->most).text);
    else
        snprintf(range.text, sizeof range.text, "%" PRIu64 " to %" PRIu64 "%s%s%s", setting->least,
                 setting->most, *setting->unit ? " " : "", setting->unit,
                 setting->kind == SETTING_POWER_OF_TWO ? ", a power of two" : "");
    return range;
}

static bool refuse(const Setting *setting, const char *text, const char *why, Error *error)
{
    return fail(error, ERROR_INVALID, "%s cannot be '%.200s': %s; it takes %s", setting->name, text, why,
                setting_range(setting).text);
}

static bool parse_number(uint64_t *field, const Setting *setting, const char *text, Error *error)
{
    uint64_t number;
    if (!parse_count(text, setting->unit, &number))
        return refuse(setting, text, "not a whole number in a unit that it knows", error);
    if (number < setting->least || number > setting->most)
        return refuse(setting, text, "out of range", error);
    if (setting->kind == SETTING_POWER_OF_TWO && count_bits(number) != 1)
        return refuse(setting, text, "not a power of two", error);
    *field = number;
    return true;
}

bool parse_switch_word(const char *text, bool *is_on)
{
    for (size_t i = 0; i < COUNT_OF(switch_words); i++) {
        *is_on = strcasecmp(text, switch_words[i][true]) == 0;
        if (*is_on || strcasecmp(text, switch_words[i][false]) == 0)
            return true;
    }
    return false;
}

static bool parse_switch(uint64_t *field, const Setting *setting, const char *text, Error *error)
{
    bool is_on;
    if (parse_switch_word(text, &is_on)) {
        *field = is_on;
        return true;
    }
    return refuse(setting, text, "it is a switch", error);
}

static bool parse_choice(uint64_t *field, const Setting *setting, const char *text, Error *error)
{
    Nearest nearest = {.typed = text};
    for (uint64_t index = 0; *setting_choice(setting, index).text; index++) {
        SettingText choice = setting_choice(setting, index);
        if (strcasecmp(text, choice.text) == 0) {
            *field = index;
            return true;
        }
        nearest_offer(&nearest, choice.text);
    }
    return fail(error, ERROR_INVALID, "%s cannot be '%.200s'; it takes %s%s", setting->name, text,
                setting->choices, nearest_hint(&nearest));
}

static bool parse_text(char *field, const Setting *setting, const char *text, Error *error)
{
    SettingText value;
    if ((size_t)snprintf(value.text, sizeof value.text, "%s", text) >= sizeof value.text)
        return refuse(setting, text, "too long", error);
    if (!text_make_printable(value.text) || strchr(text, '\n'))
        return refuse(setting, text, "not printable UTF-8", error);
    if (strpbrk(text, "#;"))
        return refuse(setting, text, "'#' and ';' start comments", error);
    memcpy(field, value.text, strlen(text) + 1);
    return true;
}

bool setting_parse(Config *config, const Setting *setting, const char *text, Error *error)
{
    void *field = setting_field(config, setting);
    if (!*text)
        return fail(error, ERROR_INVALID, "%s has no value; it takes %s", setting->name,
                    setting_range(setting).text);
    switch (setting->kind) {
    case SETTING_SWITCH: return parse_switch(field, setting, text, error);
    case SETTING_CHOICE: return parse_choice(field, setting, text, error);
    case SETTING_TEXT: return parse_text(field, setting, text, error);
    default: return parse_number(field, setting, text, error);
    }
}
