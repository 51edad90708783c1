/* Tests the library through its header, so a struct that differs between C and Rust fails here. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wavec.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define SUCCEEDS(call) succeeds(call, __LINE__)
#define FAILS(call, words) fails(call, words, __LINE__)

static void expect(bool holds, const char *what, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: %s\n", __FILE__, line, what);
        exit(EXIT_FAILURE);
    }
}

static void succeeds(wavec_error *error, int line) {
    expect(!error, error ? error->message : "", line);
}

static void fails(wavec_error *error, const char *words, int line) {
    expect(error, "it succeeded", line);
    expect(strstr(error->message, words) && !error->is_internal, error->message, line);
    wavec_error_free(error);
}

static wavec_input named(const char *name, const char *text) {
    return (wavec_input){name, text, strlen(text)};
}

static wavec_output *compile(const char *processor, const wavec_options *options, const char *text) {
    wavec_compiler *compiler;
    wavec_output *output;
    wavec_input input = named(NULL, text);
    SUCCEEDS(wavec_compiler_new(processor, options, &compiler));
    SUCCEEDS(wavec_compile(compiler, &input, 1, &output));
    wavec_compiler_free(compiler);
    return output;
}

static wavec_error *run(const wavec_output *code, const wavec_argument *arguments, size_t count) {
    wavec_launch launch = WAVEC_LAUNCH_INIT;
    launch.arguments = arguments;
    launch.argument_count = count;
    return wavec_run(code->bytes, code->size, &launch, NULL);
}

/* Writes 7 through `first`, and then copies what `second` points to into the next element. */
static const char write_then_read[] =
    "define amdgpu_kernel void @k(ptr addrspace(1) %first, ptr addrspace(1) %second) {\n"
    "  store i32 7, ptr addrspace(1) %first\n"
    "  %seen = load i32, ptr addrspace(1) %second\n"
    "  %next = getelementptr i32, ptr addrspace(1) %first, i32 1\n"
    "  store i32 %seen, ptr addrspace(1) %next\n"
    "  ret void\n"
    "}";

static void every_processor_has_its_facts(void) {
    const wavec_processor *it, *found = NULL;
    for (size_t index = 0; (it = wavec_processor_at(index)); index++)
        found = strcmp(it->name, "gfx942") == 0 ? it : found;
    EXPECT(found && found->version[0] == 9 && found->version[1] == 4 && found->version[2] == 2);
    EXPECT(found->wave_size == 64 && found->sgprs == 102);
    EXPECT(found->vgprs == 256 && found->agprs == 256 && found->lds_bytes == 65536);
    EXPECT(found->max_workgroup_size == 1024 && found->max_occupancy == 8);
    EXPECT(!wavec_processor_at(SIZE_MAX));
}

static void a_kernel_tells_its_resources_and_arguments(void) {
    wavec_output *output = compile("gfx1100", NULL,
        "@tile = addrspace(3) global [64 x i32] poison\n"
        "define amdgpu_kernel void @first() { ret void }\n"
        "define amdgpu_kernel void @fill(ptr addrspace(1), i16 %value) #0 !reqd_work_group_size !0 {\n"
        "  %slot = alloca [8 x i32], addrspace(5)\n"
        "  store volatile i16 %value, ptr addrspace(5) %slot\n"
        "  store volatile i16 %value, ptr addrspace(3) @tile\n"
        "  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()\n"
        "  store ptr addrspace(4) %hidden, ptr addrspace(1) %0\n"
        "  ret void\n"
        "}\n"
        "attributes #0 = { \"amdgpu-flat-work-group-size\"=\"64,64\" }\n"
        "!0 = !{i32 8, i32 4, i32 2}");
    EXPECT(output->kernel_count == 2 && memcmp(output->bytes, "\177ELF", 4) == 0);
    const wavec_kernel *kernel = output->kernels[1];
    EXPECT(strcmp(kernel->name, "fill") == 0 && kernel->wave_size == 32);
    EXPECT(kernel->kernarg_bytes == 16 + 256 && kernel->kernarg_align == 8);
    EXPECT(kernel->sgprs > 0 && kernel->vgprs > 0 && kernel->agprs == 0);
    EXPECT(kernel->spilled_sgprs == 0 && kernel->spilled_vgprs == 0);
    EXPECT(kernel->lds_bytes == 256 && kernel->scratch_bytes >= 32 && !kernel->has_dynamic_stack);
    EXPECT(kernel->occupancy == 16 && kernel->max_workgroup_size == 64);
    EXPECT(memcmp(kernel->required_workgroup_size, (uint32_t[]){8, 4, 2}, 12) == 0);
    EXPECT(kernel->code_bytes > output->kernels[0]->code_bytes);
    const wavec_kernel_argument *const *arguments = kernel->arguments;
    EXPECT(!arguments[0]->name && strcmp(arguments[0]->kind, "global_buffer") == 0);
    EXPECT(strcmp(arguments[1]->name, "value") == 0 && !arguments[1]->is_hidden);
    EXPECT(arguments[1]->offset == 8 && arguments[1]->size == 2);
    EXPECT(arguments[kernel->argument_count - 1]->is_hidden);
    wavec_output_free(output);
}

static void options_reach_the_compiler(void) {
    wavec_options options = WAVEC_OPTIONS_INIT;
    options.features = "+wavefrontsize64";
    options.file_type = WAVEC_ASSEMBLY;
    options.code_object_version = 4;
    wavec_output *output = compile("gfx1100", &options, write_then_read);
    char *text = strndup((const char *)output->bytes, output->size);
    EXPECT(output->kernels[0]->wave_size == 64 && strstr(text, ".amdhsa_code_object_version 4"));
    free(text);
    wavec_output_free(output);

    wavec_compiler *compiler;
    options.triple = "x86_64-linux-gnu";
    FAILS(wavec_compiler_new("gfx1100", &options, &compiler), "x86_64-linux-gnu");
    options.file_type = 9;
    FAILS(wavec_compiler_new("gfx1100", &options, &compiler), "9 is not a file type");
    options.size = 0;
    FAILS(wavec_compiler_new("gfx1100", &options, &compiler), "WAVEC_OPTIONS_INIT");
    FAILS(wavec_compiler_new("gfx110", NULL, &compiler), "did you mean");
    EXPECT(!compiler);
}

static void inputs_link_with_libraries_and_errors_have_places(void) {
    wavec_compiler *compiler;
    wavec_output *output;
    wavec_input inputs[] = {
        named("kernel.ll", "declare i32 @outer()\n"
                           "define amdgpu_kernel void @k(ptr addrspace(1) %out) {\n"
                           "  %x = call i32 @outer()\n store i32 %x, ptr addrspace(1) %out\n ret void }"),
        named("outer.ll", "declare i32 @inner()\n"
                          "define i32 @outer() { %x = call i32 @inner()\n ret i32 %x }"),
    };
    SUCCEEDS(wavec_compiler_new("gfx90a", NULL, &compiler));
    FAILS(wavec_compile(compiler, inputs, 2, &output), "inner");
    wavec_input library = named("inner.ll", "define i32 @inner() { ret i32 42 }");
    SUCCEEDS(wavec_compiler_add_library(compiler, &library));
    SUCCEEDS(wavec_compile(compiler, inputs, 2, &output));
    int32_t answer = 0;
    SUCCEEDS(run(output, &(wavec_argument){WAVEC_BUFFER, &answer, sizeof answer}, 1));
    EXPECT(answer == 42);
    wavec_output_free(output);

    inputs[1] = named("bad.ll", "define void @f() {\n  nonsense\n}");
    wavec_error *error = wavec_compile(compiler, inputs, 2, &output);
    EXPECT(error && !output && strcmp(error->input, "bad.ll") == 0);
    EXPECT(error->line == 2 && error->column == 3 && !strstr(error->cause, "bad.ll"));
    FAILS(error, "bad.ll:2: ");
    wavec_compiler_free(compiler);
}

static void buffers_may_overlap_and_a_failed_launch_changes_none(void) {
    wavec_output *code = compile("gfx1201", NULL, write_then_read);
    int32_t values[3] = {1, 2, 3};
    wavec_argument arguments[] = {{WAVEC_BUFFER, values + 1, 8}, {WAVEC_READ_ONLY, values, 8}};
    SUCCEEDS(run(code, arguments, 2));
    EXPECT(values[0] == 1 && values[1] == 7 && values[2] == 1);
    values[1] = 0;
    arguments[1] = arguments[0];
    SUCCEEDS(run(code, arguments, 2));
    EXPECT(values[2] == 7);

    values[1] = 0;
    arguments[1] = (wavec_argument){WAVEC_NULL, NULL, 0};
    FAILS(run(code, arguments, 2), "`k`");
    EXPECT(values[1] == 0);
    arguments[1] = (wavec_argument){WAVEC_BUFFER, NULL, 4};
    FAILS(run(code, arguments, 2), "`data` is null");
    arguments[1] = (wavec_argument){WAVEC_BUFFER, values, SIZE_MAX};
    FAILS(run(code, arguments, 2), "cannot have a size");
    arguments[1] = (wavec_argument){99, NULL, 0};
    FAILS(run(code, arguments, 2), "99 is not a kind");
    FAILS(run(code, arguments, 1), "takes 2 arguments");
    wavec_output_free(code);
}

static void a_launch_has_lds_a_limit_and_a_report(void) {
    wavec_output *code = compile("gfx900", NULL,
        "define amdgpu_kernel void @other() { ret void }\n"
        "define amdgpu_kernel void @peek(ptr addrspace(1) %out, ptr addrspace(3) %lds) {\n"
        "  %x = load i32, ptr addrspace(3) %lds\n store i32 %x, ptr addrspace(1) %out\n ret void }");
    int32_t out;
    wavec_argument arguments[] = {{WAVEC_BUFFER, &out, sizeof out}, {WAVEC_LDS, NULL, 4}};
    wavec_launch launch = WAVEC_LAUNCH_INIT;
    wavec_report *report;
    out = 0;
    launch.arguments = arguments;
    launch.argument_count = 2;
    FAILS(wavec_run(code->bytes, code->size, &launch, &report), "name one");
    launch.kernel = "peek";
    SUCCEEDS(wavec_run(code->bytes, code->size, &launch, &report));
    EXPECT(report->instructions > 2 && report->cycles > report->instructions);
    EXPECT(report->warning_count == 1 && strstr(report->warnings[0], "never-written"));
    wavec_report_free(report);
    launch.step_limit = 2;
    FAILS(wavec_run(code->bytes, code->size, &launch, &report), "limit");
    launch.dynamic_lds = 1 << 20;
    FAILS(wavec_run(code->bytes, code->size, &launch, &report), "bytes of LDS");
    EXPECT(!report);
    wavec_output_free(code);
}

static void null_pointers_are_errors(void) {
    wavec_compiler *compiler;
    wavec_output *output;
    wavec_launch launch = WAVEC_LAUNCH_INIT;
    FAILS(wavec_compiler_new("gfx900", NULL, NULL), "`compiler` is null");
    FAILS(wavec_compiler_new("\xff", NULL, &compiler), "`processor` is not UTF-8");
    SUCCEEDS(wavec_compiler_new("gfx900", NULL, &compiler));
    FAILS(wavec_compiler_add_library(NULL, NULL), "`compiler` is null");
    FAILS(wavec_compiler_add_library(compiler, NULL), "`library` is null");
    FAILS(wavec_compile(NULL, NULL, 0, &output), "`compiler` is null");
    FAILS(wavec_compile(compiler, NULL, 1, &output), "`inputs` is null");
    FAILS(wavec_compile(compiler, &(wavec_input){NULL, NULL, 1}, 1, &output), "`data` is null");
    FAILS(wavec_compile(compiler, NULL, 0, NULL), "`output` is null");
    FAILS(wavec_run(NULL, 0, NULL, NULL), "`launch` is null");
    FAILS(wavec_run(NULL, 1, &launch, NULL), "`code` is null");
    wavec_compiler_free(compiler);
    wavec_compiler_free(NULL);
    wavec_output_free(NULL);
    wavec_report_free(NULL);
    wavec_error_free(NULL);
}

static void *compile_on_a_thread(void *compiler) {
    wavec_input input = named(NULL, write_then_read);
    wavec_output *output;
    SUCCEEDS(wavec_compile(compiler, &input, 1, &output));
    return output;
}

static void threads_share_a_compiler(void) {
    wavec_compiler *compiler;
    pthread_t threads[4];
    wavec_output *expected = compile("gfx950", NULL, write_then_read);
    SUCCEEDS(wavec_compiler_new("gfx950", NULL, &compiler));
    for (int i = 0; i < 4; i++)
        EXPECT(pthread_create(&threads[i], NULL, compile_on_a_thread, compiler) == 0);
    for (int i = 0; i < 4; i++) {
        void *result;
        EXPECT(pthread_join(threads[i], &result) == 0);
        wavec_output *output = result;
        EXPECT(output->size == expected->size && !memcmp(output->bytes, expected->bytes, output->size));
        wavec_output_free(output);
    }
    wavec_output_free(expected);
    wavec_compiler_free(compiler);
}

/* The argument is the version that pkg-config gives. */
int main(int argc, char **argv) {
    EXPECT(argc == 2 && strcmp(wavec_version(), argv[1]) == 0);
    every_processor_has_its_facts();
    a_kernel_tells_its_resources_and_arguments();
    options_reach_the_compiler();
    inputs_link_with_libraries_and_errors_have_places();
    buffers_may_overlap_and_a_failed_launch_changes_none();
    a_launch_has_lds_a_limit_and_a_report();
    null_pointers_are_errors();
    threads_share_a_compiler();
    return EXIT_SUCCESS;
}
