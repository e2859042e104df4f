#include "api/opencl/compiler/compiler.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <stdlib.h>

#include "api/opencl/compiler/builtins.h"
#include "api/opencl/compiler/lines.h"
#include "api/opencl/compiler/repairs.h"
#include "api/opencl/compiler/target.h"

const Target *target_of(InstructionSet isa)
{
    static const Target *const targets[] = {
        [ISA_PTX] = &ptx_target, [ISA_GCN] = &gcn_target, [ISA_EVERGREEN] = &evergreen_target};
    return targets[isa];
}

static ToolCall start_clang(const Compilation *job)
{
    ToolCall call = {.arena = job->arena, .program = "clang-19"};
    TOOL_ADD(&call, "--no-default-config", "-fno-crash-diagnostics", "-nogpulib", "-Qunused-arguments", "-o",
             "-");
    job->target->add_machine(job, &call);
    return call;
}

static void add_language(const Compilation *job, ToolCall *call, Bytes source)
{
    const char *enabled = "-cl-ext=-all";
    const char *partial = job->target->partial_extensions;
    for (const char *at = arena_format(job->arena, "%s %s", job->extensions, partial ? partial : ""); *at;
         at += strspn(at, " ")) {
        int length = (int)strcspn(at, " ");
        enabled = arena_format(job->arena, "%s,+%.*s", enabled, length, at);
        TOOL_ADD(call, arena_format(job->arena, "-D%.*s=1", length, at)); /* clang does not know them all */
        at += length;
    }
    /* OpenCL C 3.0 has a feature for each of these, and wants it to agree with any extension for the same. */
    enabled = arena_format(job->arena, "%s%s,+__opencl_c_int64%s%s", enabled,
                           job->target->has_images ? ",+__opencl_c_images" : "",
                           strstr(enabled, "cl_khr_fp64") ? ",+__opencl_c_fp64" : "",
                           strstr(enabled, "3d_image_writes") ? ",+__opencl_c_3d_image_writes" : "");
    TOOL_ADD(call, "-Xclang", enabled, "-cl-std=CL1.2", "-D__OPENCL_VERSION__=120");
    if (job->target->has_images)
        TOOL_ADD(call, "-D__IMAGE_SUPPORT__=1");
    /* At -O0 it would leave out inline functions. */
    TOOL_ADD(call, "-O2", "-nostdlibinc", "-Xclang", "-disable-llvm-passes", "-emit-llvm");
    TOOL_ADD(call, "-x", "cl", tool_add_input(call, source));
}

static void add_header(ToolCall *call, const char *name, Bytes text)
{
    const char *path = tool_add_input(call, text);
    TOOL_ADD(call, "-Xclang", "-remap-file", "-Xclang",
             arena_format(call->arena, "%s;%s", name_of_header(call->arena, name), path));
}

/* Whether the preprocessor might read a file or the clock for this text. Then the front end always runs, and
 * only what follows it is cached, by the object that it gives. */
static bool looks_outside(Arena *arena, const char *text)
{
    static const char *const words[] = {"include", "import", "embed", "__DATE__", "__TIME"};
    char *joined = arena_allocate(arena, strlen(text) + 1, 1), *end = joined;
    for (; *text; text++)
        if (!strchr("\\\r\n", *text))
            *end++ = *text;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(joined, words[i]))
            return true;
    return false;
}

Bytes compile_source(const Compilation *job, Bytes source, const Header *headers, size_t header_count)
{
    ToolCall call = start_clang(job);
    add_language(job, &call, source);
    TOOL_ADD(&call, "-S", "-cl-kernel-arg-info", "-I", HEADER_FOLDER);
    TOOL_ADD(&call, job->target->source_option);
    for (size_t i = header_count; i-- > 0;) /* so that the first of a name counts */
        add_header(&call, headers[i].name, headers[i].text);
    tool_add(&call, job->options.for_clang);
    bool has_lines = job->options.flags & OPTION_LINES;
    if (has_lines)
        TOOL_ADD(&call, "-gline-tables-only", "-fdebug-compilation-dir=.");
    call.varies = looks_outside(job->arena, source.data);
    for (const char **option = job->options.for_clang; *option; option++)
        call.varies |= starts_with(*option, "-D") && looks_outside(job->arena, *option);
    Bytes object = tool_run(&call, job->log);
    if (!object.data)
        return object;
    return keep_inline_functions(job->arena, has_lines ? settle_lines(job->arena, object, source) : object);
}

Bytes link_objects(const Compilation *job, const Bytes *objects, size_t count)
{
    if (count == 1)
        return bytes_copy(job->arena, objects->data, objects->size);
    ToolCall call = {.arena = job->arena, .program = "llvm-link-19"};
    TOOL_ADD(&call, "-S", "-o", "-");
    for (size_t i = 0; i < count; i++)
        TOOL_ADD(&call, tool_add_input(&call, objects[i]));
    return tool_run(&call, job->log);
}

ToolCall start_back_end(const Compilation *job, Bytes object)
{
    ToolCall call = start_clang(job);
    TOOL_ADD(&call, job->options.flags & OPTION_NO_OPTIMISATION ? "-O0" : "-O2");
    TOOL_ADD(&call, "-Wno-pass-failed", "-x", "ir", tool_add_input(&call, object));
    return call;
}

/* Takes what is still undefined from it, so the first library with a function counts. */
static void add_library(ToolCall *call, const char *path)
{
    TOOL_ADD(call, "-Xclang", "-mlink-builtin-bitcode", "-Xclang", path);
}

void add_installed_library(ToolCall *call, const char *path)
{
    add_library(call, path);
    LIST_PUSH(call->files, path);
}

/* Whether the text has one of the words that follow the pragma in the file. */
static bool has_listed_word(Arena *arena, const BuiltinFile *file, const char *pragma, const char *text)
{
    for (const char *at = file->text; (at = strstr(at, pragma));) {
        for (at += strlen(pragma); *at != '\n'; at += strspn(at, " ")) {
            size_t length = strcspn(at, " \n");
            if (strstr(text, arena_string(arena, at, length)))
                return true;
            at += length;
        }
    }
    return false;
}

static Bytes compile_builtins(const Compilation *job, const BuiltinFile *file, bool has_edge_groups)
{
    ToolCall call = start_clang(job);
    add_language(job, &call, bytes_of(file->text));
    TOOL_ADD(&call, "-c", "-w", "-I", HEADER_FOLDER, has_edge_groups ? "-DEDGE_GROUPS=1" : "-DEDGE_GROUPS=0");
    for (const BuiltinFile *header = builtin_files; header < builtin_files + builtin_file_count; header++)
        if (strcmp(strrchr(header->name, '.'), ".h") == 0)
            add_header(&call, header->name, bytes_of(header->text));
    return tool_run(&call, job->log);
}

bool add_builtins(const Compilation *job, ToolCall *call, Bytes object, bool has_edge_groups)
{
    for (const BuiltinFile *file = builtin_files; file < builtin_files + builtin_file_count; file++) {
        if (!has_listed_word(job->arena, file, "\n#pragma targets ", job->target->name) ||
            !has_listed_word(job->arena, file, "\n#pragma provides ", object.data))
            continue;
        Bytes library = compile_builtins(job, file, has_edge_groups);
        if (!library.data)
            return false;
        add_library(call, tool_add_input(call, library));
    }
    return true;
}

const char *source_name(Arena *arena, const char *symbol)
{
    char *demangled = cplus_demangle(symbol, DMGL_PARAMS);
    const char *name = demangled ? arena_string(arena, demangled, strlen(demangled)) : symbol;
    free(demangled);
    return name;
}

Bytes generate_code(const Compilation *job, Bytes object)
{
    return job->target->generate(job, inline_kernel_calls(job->arena, object));
}
