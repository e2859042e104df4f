/* The syntax of GPGPU-Sim's configuration: `-option value` pairs, and the forms that values take. */
#pragma once

#include "cli/ini_file.h"

/* Each key is an option without its dash. An option with no value has an empty one. */
bool gpgpusim_options_read(FILE *file, const char *name, Arena *arena, Assignments *options, Error *error);

typedef enum {
    FORM_FLAG,
    FORM_NUMBER,
    FORM_LIST,
    FORM_PIPELINE,
    FORM_CLOCKS,
    FORM_OPCODES,
    FORM_WATERMARKS,
    FORM_SCHEDULER,
    FORM_CACHE,
    FORM_TIMING,
    FORM_MAPPING,
} Form;

/* The fields of each form that has several. */
enum { PIPELINE_THREADS, PIPELINE_WARP_SIZE };
enum { CLOCK_CORE, CLOCK_CROSSBAR, CLOCK_L2, CLOCK_DRAM };
enum { OPCODE_ADD, OPCODE_MAX, OPCODE_MUL, OPCODE_MAD, OPCODE_DIV, OPCODE_SHUFFLE };
enum { WATERMARK_SIZE, WATERMARK_HIGH, WATERMARK_LOW };
enum { CACHE_SETS, CACHE_LINE, CACHE_WAYS, CACHE_MSHRS, CACHE_PORT };
enum {
    TIMING_BANKS,
    TIMING_CCD,
    TIMING_RRD,
    TIMING_RCD,
    TIMING_RAS,
    TIMING_RP,
    TIMING_RC,
    TIMING_CL,
    TIMING_WL,
    TIMING_CDLR
};
enum { MAPPING_INTERLEAVE, MAPPING_ROW };
enum { MAX_FIELDS = 16 };

typedef struct {
    double fields[MAX_FIELDS]; /* 0 where left out, and so all of a cache that is "none" */
    bool is_sectored;          /* these are a cache's */
    char replacement, write_policy;
} Value;

/* Fails with a message that says what the form takes. */
bool gpgpusim_value_parse(Form form, const char *text, Value *value, Error *error);
