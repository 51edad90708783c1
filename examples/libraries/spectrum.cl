// One bin of a discrete Fourier transform for each work-group, from OpenCL's built-in functions.
kernel void spectrum(global float *magnitudes, global const float *samples, local float2 *terms) {
    size_t item = get_local_id(0), count = get_local_size(0), bin = get_group_id(0);
    float angle = -2 * M_PI_F * bin * item / count;
    terms[item] = samples[item] * (float2)(cos(angle), sin(angle));
    for (size_t half_count = count / 2; half_count > 0; half_count /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < half_count)
            terms[item] += terms[item + half_count];
    }
    if (item == 0)
        magnitudes[bin] = hypot(terms[0].x, terms[0].y);
}
