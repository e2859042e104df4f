#include "api/opencl/compiler/compiler.h"

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <stdlib.h>

#include "api/opencl/compiler/builtins.h"
#include "api/opencl/compiler/repairs.h"
#include "api/opencl/compiler/signatures.h"
#include "api/opencl/compiler/tool.h"

#define LIBCLC "/usr/lib/clc/nvptx64--nvidiacl.bc"
#define ROCM_LIBRARIES "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode"
#define HEADER_FOLDER "/headers" /* which only clang sees */

static bool is_gfx803(const Compilation *job) { return strcmp(job->processor, "gfx803") == 0; }

/* In version 5, LLVM 19's functions for gfx803 look for the base of private and local memory at address 0. */
static int code_object_version(const Compilation *job) { return is_gfx803(job) ? 4 : 5; }

static ToolCall start_clang(const Compilation *job)
{
    ToolCall call = {.arena = job->arena, .program = "clang-19"};
    TOOL_ADD(&call, "--no-default-config", "-fno-crash-diagnostics", "-nogpulib", "-Qunused-arguments", "-o",
             "-");
    if (is_ptx(job->processor)) /* the oldest preset's architecture, which every other runs */
        TOOL_ADD(&call, "--target=nvptx64--nvidiacl", "-march=sm_70", "--cuda-feature=+ptx63");
    else
        TOOL_ADD(&call, "--target=amdgcn-amd-amdhsa", arena_format(job->arena, "-mcpu=%s", job->processor),
                 arena_format(job->arena, "-mcode-object-version=%d", code_object_version(job)));
    return call;
}

static void add_language(const Compilation *job, ToolCall *call, Bytes source)
{
    const char *enabled = "-cl-ext=-all";
    for (const char *at = job->extensions; *at; at += strspn(at, " ")) {
        int length = (int)strcspn(at, " ");
        enabled = arena_format(job->arena, "%s,+%.*s", enabled, length, at);
        TOOL_ADD(call, arena_format(job->arena, "-D%.*s=1", length, at)); /* clang does not know them all */
        at += length;
    }
    /* OpenCL C 3.0 has a feature for each of these, and wants it to agree with any extension for the same. */
    enabled = arena_format(job->arena, "%s,+__opencl_c_images,+__opencl_c_int64%s%s", enabled,
                           strstr(enabled, "cl_khr_fp64") ? ",+__opencl_c_fp64" : "",
                           strstr(enabled, "3d_image_writes") ? ",+__opencl_c_3d_image_writes" : "");
    TOOL_ADD(call, "-Xclang", enabled, "-cl-std=CL1.2", "-D__OPENCL_VERSION__=120", "-D__IMAGE_SUPPORT__=1");
    /* At -O0 it would leave out inline functions. */
    TOOL_ADD(call, "-O2", "-nostdlibinc", "-Xclang", "-disable-llvm-passes", "-emit-llvm");
    TOOL_ADD(call, "-x", "cl", tool_add_input(call, source));
}

static void add_header(ToolCall *call, const char *name, Bytes text)
{
    const char *folder = *name == '/' ? "" : HEADER_FOLDER "/", *path = tool_add_input(call, text);
    TOOL_ADD(call, "-Xclang", "-remap-file", "-Xclang",
             arena_format(call->arena, "%s%s;%s", folder, name, path));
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
    if (!is_ptx(job->processor)) /* ROCm 5.2's divides its argument by 2 pi twice */
        TOOL_ADD(&call, "-Dnative_tan=tan");
    for (size_t i = header_count; i-- > 0;) /* so that the first of a name counts */
        add_header(&call, headers[i].name, headers[i].text);
    tool_add(&call, job->options.for_clang);
    call.varies = looks_outside(job->arena, source.data);
    for (const char **option = job->options.for_clang; *option; option++)
        call.varies |= starts_with(*option, "-D") && looks_outside(job->arena, *option);
    Bytes object = tool_run(&call, job->log);
    return object.data ? keep_inline_functions(job->arena, object) : object;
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

static ToolCall start_back_end(const Compilation *job, Bytes object)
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

static void add_installed_library(ToolCall *call, const char *path)
{
    add_library(call, path);
    LIST_PUSH(call->files, path);
}

/* A file of builtins has a line `#pragma provides WORD...`, with parts of the names that it defines. */
static bool is_needed(Arena *arena, const BuiltinFile *file, Bytes object)
{
    static const char pragma[] = "\n#pragma provides ";
    for (const char *at = file->text; (at = strstr(at, pragma));) {
        for (at += strlen(pragma); *at != '\n'; at += strspn(at, " ")) {
            size_t length = strcspn(at, " \n");
            if (strstr(object.data, arena_string(arena, at, length)))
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

/* Compiles and adds those of Heddle's own files that the object needs. */
static bool add_builtins(const Compilation *job, ToolCall *call, Bytes object, bool has_edge_groups)
{
    for (const BuiltinFile *file = builtin_files; file < builtin_files + builtin_file_count; file++) {
        bool applies = is_ptx(job->processor) || strstr(file->text, "\n#pragma portable\n");
        if (!applies || !is_needed(job->arena, file, object))
            continue;
        Bytes library = compile_builtins(job, file, has_edge_groups);
        if (!library.data)
            return false;
        add_library(call, tool_add_input(call, library));
    }
    return true;
}

/* AMD. */

static void add_rocm_library(ToolCall *call, const char *name, const char *ending)
{
    add_installed_library(call, arena_format(call->arena, ROCM_LIBRARIES "/%s%s.bc", name, ending));
}

static void add_rocm_switch(ToolCall *call, const char *name, bool on)
{
    add_rocm_library(call, name, on ? "_on" : "_off");
}

static Bytes generate_code_object(const Compilation *job, Bytes text)
{
    Bytes object = text;
    /* The optimiser expands printf, and must do so before the library's empty one takes its place. */
    if (strstr(object.data, "@printf(")) {
        ToolCall call = start_back_end(job, pad_printed_strings(job->arena, object));
        TOOL_ADD(&call, "-O1", "-emit-llvm", "-c");
        object = tool_run(&call, job->log);
        if (!object.data)
            return object;
    }
    unsigned flags = job->options.flags;
    ToolCall call = start_back_end(job, object);
    TOOL_ADD(&call, "-c");
    if (!add_builtins(job, &call, text, false))
        return (Bytes){0};
    add_rocm_library(&call, "opencl", "");
    add_rocm_library(&call, "ocml", "");
    add_rocm_library(&call, "ockl", "");
    add_rocm_library(&call, "oclc_isa_version_", job->processor + strlen("gfx"));
    add_rocm_library(&call, "oclc_abi_version_", arena_format(job->arena, "%d00", code_object_version(job)));
    add_rocm_switch(&call, "oclc_wavefrontsize64", true);
    /* clang always flushes them on gfx803, where they are slow. */
    add_rocm_switch(&call, "oclc_daz_opt", flags & OPTION_DENORMALS_ARE_ZERO || is_gfx803(job));
    add_rocm_switch(&call, "oclc_unsafe_math", flags & OPTION_UNSAFE_MATH);
    add_rocm_switch(&call, "oclc_finite_only", flags & OPTION_FINITE_MATH);
    add_rocm_switch(&call, "oclc_correctly_rounded_sqrt", flags & OPTION_EXACT_SQUARE_ROOT);
    Bytes relocatable = tool_run(&call, job->log);
    if (!relocatable.data)
        return relocatable;

    call = (ToolCall){.arena = job->arena, .program = "ld.lld-19"};
    tool_add_input(&call, bytes_of("")); /* it cannot read its standard input */
    TOOL_ADD(&call, "--no-undefined", "--threads=1", "-shared", "-o", "-",
             tool_add_input(&call, relocatable));
    return tool_run(&call, job->log);
}

/* PTX. */

/* PTX leaves them for the loader, which would only find them at the first launch. */
static bool report_undefined(const Compilation *job, Bytes ptx)
{
    bool found = false;
    for (const char *at = ptx.data; (at = strstr(at, "\n.extern "));) {
        const char *end = at + 1 + strcspn(at + 1, starts_with(at, "\n.extern .func") ? "\n" : "\n;["),
                   *start = end;
        while (start[-1] != ' ' && start[-1] != '\t')
            start--;
        const char *symbol = arena_string(job->arena, start, (size_t)(end - start));
        if (strcmp(symbol, "printf") != 0) {
            char *name = cplus_demangle(symbol, DMGL_PARAMS);
            fprintf(job->log, "error: undefined symbol: %s\n", name ? name : symbol);
            free(name);
            found = true;
        }
        at = end;
    }
    return found;
}

static Bytes generate_ptx(const Compilation *job, Bytes object)
{
    Signatures signatures = signatures_of_ir(job->arena, object.data);
    bool has_edge_groups = false;
    for (size_t i = 0; i < signatures.count; i++)
        has_edge_groups |= signatures.kernels[i].has_edge_groups;
    ToolCall call = start_back_end(job, hide_short2_comparisons(job->arena, object));
    TOOL_ADD(&call, "-S", "-fno-vectorize", "-fno-slp-vectorize"); /* which would make more of those */
    if (!add_builtins(job, &call, object, has_edge_groups))
        return (Bytes){0};
    add_installed_library(&call, LIBCLC);
    Bytes ptx = tool_run(&call, job->log);
    if (!ptx.data || report_undefined(job, ptx))
        return (Bytes){0};
    return bytes_join(job->arena, (Bytes[]){signatures_as_comments(job->arena, object.data), ptx}, 2);
}

Bytes generate_code(const Compilation *job, Bytes object)
{
    object = inline_kernel_calls(job->arena, object);
    return is_ptx(job->processor) ? generate_ptx(job, object) : generate_code_object(job, object);
}
