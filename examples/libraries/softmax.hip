// A softmax over one wave. HIP's own headers wrap the same functions of ocml and ockl.
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))

extern "C" {
__device__ unsigned long __ockl_get_local_id(unsigned axis);
__device__ float __ockl_wfred_max_f32(float);
__device__ float __ockl_wfred_add_f32(float);
__device__ float __ocml_exp_f32(float);

__global__ void softmax(float *values) {
    float &value = values[__ockl_get_local_id(0)];
    float power = __ocml_exp_f32(value - __ockl_wfred_max_f32(value));
    value = power / __ockl_wfred_add_f32(power);
}
}
