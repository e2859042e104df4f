/* Settings' values, to and from text. */
#pragma once

#include "base/settings.h"

/* A whole number such as "4096" or "1e6", which its unit may follow. "bytes" also allows KiB, MiB and GiB. */
bool parse_count(const char *text, const char *unit, uint64_t *count);

/* "true", "off" and the like. */
bool parse_switch_word(const char *text, bool *is_on);

/* Fails with a message that names the setting and what it takes. */
bool setting_parse(Config *config, const Setting *setting, const char *text, Error *error);

/* As setting_parse reads it. */
SettingText setting_format(const Config *config, const Setting *setting);

/* "1 to 64 ways" */
SettingText setting_range(const Setting *setting);

SettingText size_format(uint64_t bytes);
