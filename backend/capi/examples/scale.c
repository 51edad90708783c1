/* Compiles a kernel, prints what it takes of the hardware, and runs it in the emulator.
 *
 *     cc scale.c $(pkg-config --cflags --libs wavec) -o scale && ./scale gfx1100
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wavec.h>

static const char source[] =
    "define amdgpu_kernel void @scale(ptr addrspace(1) %values, float %factor) {\n"
    "  %i = call i32 @llvm.amdgcn.workitem.id.x()\n"
    "  %at = getelementptr float, ptr addrspace(1) %values, i32 %i\n"
    "  %value = load float, ptr addrspace(1) %at\n"
    "  %scaled = fmul float %value, %factor\n"
    "  store float %scaled, ptr addrspace(1) %at\n"
    "  ret void\n"
    "}\n";

static void check(wavec_error *error) {
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        wavec_error_free(error);
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv) {
    wavec_compiler *compiler;
    check(wavec_compiler_new(argc > 1 ? argv[1] : "gfx1100", NULL, &compiler));

    wavec_input input = {"scale.ll", source, strlen(source)};
    wavec_output *output;
    check(wavec_compile(compiler, &input, 1, &output));
    const wavec_kernel *kernel = output->kernels[0];
    printf("%s: %u SGPRs, %u VGPRs, %u waves a SIMD\n", kernel->name, kernel->sgprs, kernel->vgprs,
           kernel->occupancy);

    float values[4] = {1, 2, 3, 4}, factor = 2.5f;
    wavec_argument arguments[] = {
        {WAVEC_BUFFER, values, sizeof values},
        {WAVEC_VALUE, &factor, sizeof factor},
    };
    wavec_launch launch = WAVEC_LAUNCH_INIT;
    launch.grid[0] = launch.block[0] = 4;
    launch.arguments = arguments;
    launch.argument_count = 2;
    check(wavec_run(output->bytes, output->size, &launch, NULL));
    printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);

    wavec_output_free(output);
    wavec_compiler_free(compiler);
    return EXIT_SUCCESS;
}
