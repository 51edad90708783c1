/* wavec compiles LLVM IR to AMD GPU code, from memory to memory, and runs that code in an emulator.
 *
 * Errors     A function that can fail returns NULL on success, and else an error that the caller frees.
 *            On failure its result is set to NULL. Bad input never ends the process.
 * Ownership  No function keeps a pointer that it was given. What a result points to lives until the
 *            result is freed. Each `_free` function accepts NULL.
 * Threads    Any number of threads may use one compiler, but not while one adds a library or frees it.
 * Strings    UTF-8, ended by a zero byte. A module is a pointer and a size, and needs no such end.
 * Versions   A struct that the library allocates may gain fields at its end, so lists hold pointers.
 */
#ifndef WAVEC_H
#define WAVEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The library's version, such as "0.1.0". */
const char *wavec_version(void);

/* Errors */

typedef struct wavec_error {
    const char *message; /* The place and the cause, for people. */
    const char *cause;   /* What is wrong, without the place. */
    const char *input;   /* The name of the input or library at fault, or NULL. */
    uint32_t line;       /* From 1, or 0 if there is none. */
    uint32_t column;     /* In bytes from 1, or 0 if it is not known. */
    bool is_internal;    /* A bug in wavec, not in the input. The compiler can still be used. */
} wavec_error;

void wavec_error_free(wavec_error *error);

/* Processors */

typedef struct wavec_processor {
    const char *name;
    uint32_t version[3];         /* Major, minor and stepping. */
    uint32_t wave_size;          /* The default. The other fields are for waves of this size. */
    uint32_t sgprs;              /* The registers that an instruction can name. */
    uint32_t vgprs;
    uint32_t agprs;
    uint32_t lds_bytes;          /* The most that a work-group can have. */
    uint32_t max_workgroup_size; /* In work-items. */
    uint32_t max_occupancy;      /* The most waves that one SIMD holds. */
} wavec_processor;

/* The processors, from index 0. Past the last it returns NULL. The result is never freed. */
const wavec_processor *wavec_processor_at(size_t index);

/* Compiling */

enum {
    WAVEC_CODE_OBJECT = 0, /* Loadable, with no linker. */
    WAVEC_OBJECT = 1,      /* Relocatable. */
    WAVEC_ASSEMBLY = 2     /* Text in LLVM's syntax, with no zero byte after it. */
};

/* Start from WAVEC_OPTIONS_INIT, and set fields. */
typedef struct wavec_options {
    size_t size;                  /* Of this struct, which tells the library its version. */
    const char *triple;           /* With NULL, the module's, or else "amdgcn-amd-amdhsa". */
    const char *features;         /* As llc's -mattr takes them, or NULL. */
    uint32_t file_type;           /* WAVEC_CODE_OBJECT, WAVEC_OBJECT or WAVEC_ASSEMBLY. */
    uint32_t code_object_version; /* For a module that states none. With 0, the default. */
    uint32_t threads;             /* How many may compile functions. 1 is the caller's own. */
    bool optimize;
} wavec_options;

#define WAVEC_OPTIONS_INIT {sizeof(wavec_options), NULL, NULL, WAVEC_CODE_OBJECT, 0, 1, true}

/* A module of LLVM IR, as text or bitcode. */
typedef struct wavec_input {
    const char *name; /* What errors call it, or NULL. */
    const void *data;
    size_t size;
} wavec_input;

/* The place of one argument in a kernel's kernarg memory. */
typedef struct wavec_kernel_argument {
    const char *name; /* NULL if the source gives none. */
    const char *kind; /* HSA's .value_kind: "by_value", "global_buffer" and so on. */
    uint32_t offset;
    uint32_t size;
    bool is_hidden; /* Whether the runtime supplies it. */
} wavec_kernel_argument;

/* What a kernel or a shader takes of the hardware, with all that it may call. */
typedef struct wavec_kernel {
    const char *name;
    const wavec_kernel_argument *const *arguments; /* Its own, then the hidden ones. */
    size_t argument_count;
    uint32_t kernarg_bytes;
    uint32_t kernarg_align;
    uint32_t wave_size;
    uint32_t sgprs;
    uint32_t vgprs; /* As a driver is told of them: with room for the AGPRs. */
    uint32_t agprs;
    uint32_t spilled_sgprs;
    uint32_t spilled_vgprs;
    uint32_t lds_bytes;     /* Of a work-group, without what a launch adds. */
    uint32_t scratch_bytes; /* Of a work-item. */
    uint32_t occupancy;     /* The waves that one SIMD holds, at the largest work-group. */
    uint32_t max_workgroup_size;
    uint32_t required_workgroup_size[3]; /* Zeros if it allows any shape. */
    uint32_t code_bytes;
    bool has_dynamic_stack; /* Whether it may need more than scratch_bytes. */
} wavec_kernel;

typedef struct wavec_output {
    const uint8_t *bytes;
    size_t size;
    const wavec_kernel *const *kernels; /* In the order of the source. */
    size_t kernel_count;
} wavec_output;

typedef struct wavec_compiler wavec_compiler;

/* `processor` is a name such as "gfx1100", or a target id such as "gfx942:xnack-". With NULL, the
 * `target-cpu` of each module applies. `options` may be NULL for the defaults. */
wavec_error *wavec_compiler_new(const char *processor, const wavec_options *options,
                                wavec_compiler **compiler);

void wavec_compiler_free(wavec_compiler *compiler);

/* Copies a library such as ocml.bc. A compilation reads only the functions that it reaches. Of
 * several libraries that define a name, the first counts. */
wavec_error *wavec_compiler_add_library(wavec_compiler *compiler, const wavec_input *library);

/* Links `count` modules and compiles them to one file. */
wavec_error *wavec_compile(const wavec_compiler *compiler, const wavec_input *inputs, size_t count,
                           wavec_output **output);

void wavec_output_free(wavec_output *output);

/* Running in the emulator */

enum {
    WAVEC_VALUE = 0,     /* `size` bytes at `data` are the argument, little-endian. */
    WAVEC_BUFFER = 1,    /* A pointer to them. They change only if the launch succeeds. */
    WAVEC_READ_ONLY = 2, /* A pointer to them, through which a write is an error. */
    WAVEC_LDS = 3,       /* A pointer to `size` bytes of LDS. */
    WAVEC_NULL = 4       /* A null pointer. */
};

/* One of a kernel's own arguments. Buffers that overlap do so for the kernel too. */
typedef struct wavec_argument {
    uint32_t kind;
    const void *data;
    size_t size;
} wavec_argument;

/* Start from WAVEC_LAUNCH_INIT, and set fields. */
typedef struct wavec_launch {
    size_t size;        /* Of this struct, which tells the library its version. */
    const char *kernel; /* With NULL, the code object must have only one. */
    const wavec_argument *arguments;
    size_t argument_count;
    uint32_t grid[3];     /* The work-items, not work-groups, along each axis. */
    uint32_t block[3];    /* The work-items of one work-group. */
    uint32_t dynamic_lds; /* Bytes after the kernel's own. */
    uint64_t step_limit;  /* The most instructions, counted once a wave. With 0, the default. */
} wavec_launch;

#define WAVEC_LAUNCH_INIT {sizeof(wavec_launch), NULL, NULL, 0, {1, 1, 1}, {1, 1, 1}, 0, 0}

typedef struct wavec_report {
    uint64_t instructions;       /* Executed, counted once a wave. */
    uint64_t cycles;             /* As the emulator's model counts them. */
    const char *const *warnings; /* Such as a result that comes of a never-written value. */
    size_t warning_count;
} wavec_report;

/* Runs a kernel as its driver would. `report` may be NULL. No buffer may overlap `code`. */
wavec_error *wavec_run(const void *code, size_t size, const wavec_launch *launch,
                       wavec_report **report);

void wavec_report_free(wavec_report *report);

#ifdef __cplusplus
}
#endif

#endif
