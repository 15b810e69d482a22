// Textures as objects and as references, with each way to address, filter and convert; and surfaces.
// flags: -O1 -march=native
// devices: host opencl cuda
#include "../cuda/support/expect.h"

enum { WIDTH = 4, HEIGHT = 2, PROBES = 5 };

texture<uchar2, 1, cudaReadModeNormalizedFloat> bytes;

__global__ void paint(cudaSurfaceObject_t surface)
{
    surf2Dwrite((float)(threadIdx.x + 10 * threadIdx.y), surface, threadIdx.x * sizeof(float), threadIdx.y,
                cudaBoundaryModeZero);
}

__global__ void probe(float *out, cudaTextureObject_t object, float scale)
{
    const float across[PROBES] = {-1.5f, 0.25f, 1.75f, 3.75f, 5.5f};
    out[threadIdx.x] = tex2D<float>(object, across[threadIdx.x] * scale, scale == 1 ? 1.5f : 0.75f);
}

__global__ void probe_reference(float *out)
{
    out[0] = tex1Dfetch(bytes, 1).y;
    out[1] = tex1Dfetch(bytes, 2).x;
    out[2] = tex1D(bytes, 1.0f).x;
}

static void check_objects(float *out)
{
    static const struct {
        cudaTextureAddressMode address;
        cudaTextureFilterMode filter;
        int is_normalized;
        float wanted[PROBES];
    } cases[] = {{cudaAddressModeWrap, cudaFilterModePoint, 0, {10, 10, 11, 13, 13}},
                 {cudaAddressModeWrap, cudaFilterModeLinear, 1, {12, 10.75f, 11.25f, 12.25f, 11}},
                 {cudaAddressModeMirror, cudaFilterModePoint, 1, {11, 10, 11, 13, 12}},
                 {cudaAddressModeBorder, cudaFilterModeLinear, 0, {0, 7.5f, 11.25f, 9.75f, 0}}};
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    cudaResourceDesc resource = {};
    OK(cudaMallocArray(&resource.res.array.array, &format, WIDTH, HEIGHT, cudaArraySurfaceLoadStore));
    cudaSurfaceObject_t surface;
    OK(cudaCreateSurfaceObject(&surface, &resource));
    paint<<<1, dim3(WIDTH + 1, HEIGHT + 1)>>>(surface);
    for (const auto &each : cases) {
        cudaTextureDesc sampling = {};
        sampling.addressMode[0] = sampling.addressMode[1] = each.address;
        sampling.filterMode = each.filter;
        sampling.normalizedCoords = each.is_normalized;
        cudaTextureObject_t object;
        OK(cudaCreateTextureObject(&object, &resource, &sampling, nullptr));
        probe<<<1, PROBES>>>(out, object, each.is_normalized ? 1.0f / WIDTH : 1);
        OK(cudaDestroyTextureObject(object));
        CHECK_EACH(i, PROBES, out[i] == each.wanted[i]);
    }
    OK(cudaDestroySurfaceObject(surface));
    OK(cudaFreeArray(resource.res.array.array));
}

static void check_reference(float *out)
{
    const uchar2 texels[] = {{0, 1}, {255, 51}};
    uchar2 *memory;
    OK(cudaMalloc(&memory, sizeof texels));
    OK(cudaMemcpy(memory, texels, sizeof texels, cudaMemcpyHostToDevice));
    OK(cudaBindTexture(nullptr, bytes, memory));
    bytes.filterMode = cudaFilterModeLinear;
    probe_reference<<<1, 1>>>(out);
    OK(cudaDeviceSynchronize());
    CHECK(fabsf(out[0] - 0.2f) < 1e-6f && out[1] == 0 && out[2] == 0.5f);
    OK(cudaUnbindTexture(bytes));
    OK(cudaFree(memory));
}

int main()
{
    float *out;
    OK(cudaMallocManaged(&out, PROBES * sizeof *out));
    check_objects(out);
    check_reference(out);
}
