/* A decoded kernel and the module that it came from, whatever the instruction set. */
#pragma once

#include "base/error.h"
#include "exec/insn.h"

/* One of the program's own. What the system adds after them is up to FrontEnd.open_launch. */
typedef struct {
    uint32_t offset, size;
} Parameter;

/* An instruction as written, and the decoded one whose executions count for it. */
typedef struct {
    const char *opcode;
    uint32_t pc;
    uint8_t unit;
} WrittenInsn;

/* Where a decoded instruction came from. */
typedef struct {
    const char *mnemonic;
    const char *file, *source_file; /* the second is NULL without line information */
    uint32_t line, source_line;
    /* For code inlined from a library's header, the program's own line that called it; otherwise NULL. */
    const char *caller_file;
    uint32_t caller_line;
} InsnOrigin;

bool is_library_header(const char *path);

typedef struct Kernel Kernel;
typedef struct Module Module;
struct AddressSpace;
struct Launch;

/* What a front end does besides executing instructions. */
typedef struct {
    /* Fills in the launch's constant operands. */
    void (*start_launch)(const struct Launch *launch, uint8_t *constants);
    /* Prepares a warp whose active lanes are set. */
    void (*start_warp)(Exec *x);
    /* Called when a warp's pc reaches its `reconverge_pc`. */
    void (*reconverge)(Exec *x);
    /* May be NULL. Called outside the engine, before a launch starts and once it is over: the first fills in
     * the parameters that the system provides, and the second prints and frees what the launch left. */
    void (*open_launch)(struct Launch *launch, uint8_t *parameters, struct AddressSpace *memory);
    void (*close_launch)(struct Launch *launch, struct AddressSpace *memory);
    const struct Lister *lister;
} FrontEnd;

struct Kernel {
    const char *symbol, *name; /* as in the module, and as in the source */
    const FrontEnd *front_end;
    Module *module;
    const Insn *code;
    const InsnOrigin *origins;
    const WrittenInsn *written;
    uint32_t code_count, written_count;
    Address code_address;            /* of the machine code that the instruction cache sees */
    uint32_t code_bytes, fetch_unit; /* the second is in bytes */

    const Parameter *parameters;
    uint32_t parameter_count, parameter_bytes;

    uint32_t rows;                /* of a warp */
    uint32_t divergence_bytes;    /* of the front end's own state in a warp */
    uint32_t constant_bytes;      /* of the pool of constant operands */
    uint32_t shared_bytes;        /* static; dynamic shared memory follows */
    uint32_t system_shared_bytes; /* after that, and zeroed: of shared.reserved, what its code uses */
    uint32_t local_bytes;         /* of a thread, without its stack */
    bool uses_stack;              /* its need for local memory is not known before it runs */

    bool uses_heap; /* it can call malloc or free */

    uint32_t registers;           /* an estimate of a thread's, for when no machine code tells */
    uint32_t scalar_registers;    /* of a warp */
    uint32_t max_threads;         /* in a work-group; 0 for no limit of its own */
    uint32_t required_block[3];   /* zeros for any */
    uint32_t required_cluster[3]; /* likewise */
    uint32_t max_cluster_groups;  /* 0 for no limit of its own */
    uint32_t pooled_registers;    /* of a thread at its start, if warps hand each other registers; or 0 */
    bool needs_cluster;
    uint32_t target; /* the architecture that it was written for: 75 for sm_75 */
};

/* What the model of a core has worked out about a kernel. */
typedef struct {
    const Kernel *kernel;
    void *table;
} TimingTable;

struct Module {
    /* Decodes on first use. An error names the file and line; the module's other kernels stay usable. */
    const Kernel *(*kernel)(Module *module, const char *symbol, Error *error);
    bool (*variable)(Module *module, const char *symbol, Address *address, uint64_t *size);
    void (*destroy)(Module *module);
    /* The kernels in the order of their definitions, and NULL after the last. */
    const char *(*kernel_symbol)(Module *module, size_t index);
    const struct SourceText *sources; /* for its owner to set and keep */
    LIST(TimingTable) timing_tables;  /* for its owner to free */
};
