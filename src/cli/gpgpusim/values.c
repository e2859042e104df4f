/* The forms of GPGPU-Sim's values. Each `take` function moves past what it accepts. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/gpgpusim/syntax.h"

static bool take(const char **text, const char *word)
{
    bool found = strncasecmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static bool take_real(const char **text, double *number)
{
    if (!isdigit((uint8_t) * *text))
        return false;
    char *end;
    *number = strtod(*text, &end);
    *text = end;
    return *number <= UINT32_MAX;
}

static bool take_number(const char **text, double *number)
{
    return take_real(text, number) && *number == floor(*number);
}

/* Returns how many it took, or 0 if one is malformed. */
static unsigned take_numbers(const char **text, const char *separator, double *numbers)
{
    unsigned count = 0;
    do {
        if (count == MAX_FIELDS || !take_number(text, &numbers[count++]))
            return 0;
    } while (take(text, separator));
    return count;
}

static bool take_letter(const char **text, const char *allowed, char *letter)
{
    *letter = (char)toupper((uint8_t) * *text);
    bool found = isalpha((uint8_t)*letter) && (!allowed || strchr(allowed, *letter));
    *text += found;
    return found;
}

/* A flag with no value is set. */
static bool take_flag(const char **text, Value *value)
{
    value->fields[0] = !**text || take(text, "1");
    return value->fields[0] || take(text, "0");
}

static bool take_single(const char **text, Value *value) { return take_number(text, value->fields); }
static bool take_list(const char **text, Value *value) { return take_numbers(text, ",", value->fields); }
static bool take_opcodes(const char **text, Value *value)
{
    return take_numbers(text, ",", value->fields) > OPCODE_DIV;
}
static bool take_pipeline(const char **text, Value *value)
{
    return take_numbers(text, ":", value->fields) >= 2;
}

static bool take_watermarks(const char **text, Value *value)
{
    return take_numbers(text, ":", value->fields) == 3 &&
           value->fields[WATERMARK_HIGH] >= value->fields[WATERMARK_LOW];
}

static bool take_clocks(const char **text, Value *value)
{
    for (unsigned clock = CLOCK_CORE; clock <= CLOCK_DRAM; clock++)
        if ((clock && !take(text, ":")) || !take_real(text, &value->fields[clock]) ||
            value->fields[clock] < 1)
            return false;
    return true;
}

/* NAME[:NUMBER...] */
static bool take_scheduler(const char **text, Value *value)
{
    size_t length = strcspn(*text, ": ");
    *text += length;
    return length && (!take(text, ":") || take_numbers(text, ":", value->fields));
}

/* REPLACEMENT:WRITE:ALLOCATION:WRITE_ALLOCATION[:INDEX] */
static bool take_policies(const char **text, Value *value)
{
    if (!take_letter(text, NULL, &value->replacement) || !take(text, ":") ||
        !take_letter(text, "RBTEL", &value->write_policy))
        return false;
    unsigned others = 0;
    for (char other; take(text, ":"); others++)
        if (!take_letter(text, NULL, &other))
            return false;
    return others == 2 || others == 3;
}

/* none | [KIND:]SETS:LINE:WAYS,POLICIES,MSHR_KIND:MSHRS:MERGES,QUEUE[:FIFO][,PORT] */
static bool take_cache(const char **text, Value *value)
{
    if (take(text, "none"))
        return true;
    double *fields = value->fields, mshrs[MAX_FIELDS], queues[MAX_FIELDS];
    char mshr_kind;
    value->is_sectored = take(text, "S:");
    if (!value->is_sectored)
        take(text, "N:");
    if (take_numbers(text, ":", fields) != 3 || !fields[CACHE_SETS] || !fields[CACHE_LINE] ||
        !fields[CACHE_WAYS] || !take(text, ",") || !take_policies(text, value) || !take(text, ",") ||
        !take_letter(text, NULL, &mshr_kind) || !take(text, ":") || take_numbers(text, ":", mshrs) != 2 ||
        !take(text, ",") || !take_numbers(text, ":", queues))
        return false;
    fields[CACHE_MSHRS] = mshrs[0];
    return !take(text, ",") || take_number(text, &fields[CACHE_PORT]);
}

/* NAME=NUMBER:... in any order, or the numbers alone in this one. */
static bool take_timing(const char **text, Value *value)
{
    static const char *const names[] = {"nbk=", "CCD=", "RRD=",  "RCD=", "RAS=",    "RP=",   "RC=",
                                        "CL=",  "WL=",  "CDLR=", "WR=",  "nbkgrp=", "CCDL=", "RTPL="};
    if (!strchr(*text, '='))
        return take_numbers(text, ":", value->fields) > TIMING_CDLR;
    uint64_t given = 0, needed = low_bits(TIMING_CDLR + 1);
    do {
        unsigned field = 0;
        while (field < COUNT_OF(names) && !take(text, names[field]))
            field++;
        if (field == COUNT_OF(names) || !take_number(text, &value->fields[field]))
            return false;
        given |= bit(field);
    } while ((take(text, ":") || take(text, ";") || take(text, " ")) && **text);
    return (given & needed) == needed;
}

/* [dramid@BIT;] and a letter for each bit of an address. Without dramid, the letter D marks the channel. */
static bool take_mapping(const char **text, Value *value)
{
    enum { ADDRESS_BITS = 64 };
    if (take(text, "none"))
        return true;
    double channel_bit = 0;
    if (take(text, "dramid@") &&
        !(take_number(text, &channel_bit) && channel_bit < ADDRESS_BITS && take(text, ";")))
        return false;
    int left = ADDRESS_BITS, row_bits = 0;
    for (; **text && strchr("0DBRCS.| ", toupper((uint8_t) * *text)); ++*text) {
        int letter = toupper((uint8_t) * *text);
        left -= isalnum(letter) != 0;
        row_bits += letter == 'C' || letter == 'S';
        channel_bit = letter == 'D' ? left : channel_bit;
    }
    value->fields[MAPPING_INTERLEAVE] = exp2(channel_bit);
    value->fields[MAPPING_ROW] = exp2(row_bits);
    return left == 0;
}

static const struct {
    bool (*take)(const char **text, Value *value);
    const char *description;
} forms[] = {
    [FORM_FLAG] = {take_flag, "0 or 1"},
    [FORM_NUMBER] = {take_single, "a whole number from 0 to 4294967295"},
    [FORM_LIST] = {take_list, "whole numbers with commas between them"},
    [FORM_PIPELINE] = {take_pipeline, "THREADS:WARP_SIZE"},
    [FORM_CLOCKS] = {take_clocks, "CORE:INTERCONNECT:L2:DRAM, in MHz"},
    [FORM_OPCODES] = {take_opcodes, "ADD,MAX,MUL,MAD,DIV, in cycles"},
    [FORM_WATERMARKS] = {take_watermarks, "SIZE:HIGH:LOW"},
    [FORM_SCHEDULER] = {take_scheduler, "a name such as gto, lrr or two_level_active:6:0:1"},
    [FORM_CACHE] = {take_cache, "none, or a geometry such as S:32:128:8,L:B:m:L:P,A:64:4,32:0,32"},
    [FORM_TIMING] = {take_timing, "nbk, CCD, RRD, RCD, RAS, RP, RC, CL, WL and CDLR, and optionally WR, "
                                  "nbkgrp, CCDL and RTPL, as NAME=CYCLES with colons between them"},
    [FORM_MAPPING] = {take_mapping, "dramid@BIT; and then one of 0, D, B, R, C and S for each of 64 bits"},
};

bool gpgpusim_value_parse(Form form, const char *text, Value *value, Error *error)
{
    *value = (Value){0};
    const char *rest = text;
    if (forms[form].take(&rest, value) && !*rest)
        return true;
    if (!*text)
        return fail(error, ERROR_INVALID, "has no value; it takes %s", forms[form].description);
    return fail(error, ERROR_INVALID, "cannot be '%.200s'; it takes %s", text, forms[form].description);
}
