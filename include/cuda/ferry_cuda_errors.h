/* ferry_cuda_errors.h: CUDA's error codes. Part of cuda_runtime.h. */

#define FERRY_CUDA_ERRORS(X)                                                               \
    X(cudaSuccess, 0, "no error")                                                          \
    X(cudaErrorInvalidValue, 1, "invalid argument")                                        \
    X(cudaErrorMemoryAllocation, 2, "out of memory")                                       \
    X(cudaErrorInitializationError, 3, "the device cannot be started")                     \
    X(cudaErrorInvalidConfiguration, 9, "invalid configuration argument")                  \
    X(cudaErrorInvalidPitchValue, 12, "invalid pitch argument")                            \
    X(cudaErrorInvalidSymbol, 13, "invalid device symbol")                                 \
    X(cudaErrorInvalidDevicePointer, 17, "invalid device pointer")                         \
    X(cudaErrorInvalidTexture, 18, "invalid texture")                                      \
    X(cudaErrorInvalidChannelDescriptor, 20, "invalid channel descriptor")                 \
    X(cudaErrorInvalidMemcpyDirection, 21, "invalid copy direction")                       \
    X(cudaErrorInvalidFilterSetting, 26, "only floats can be filtered")                    \
    X(cudaErrorInvalidNormSetting, 27, "only 8-bit and 16-bit integers can be normalised") \
    X(cudaErrorInsufficientDriver, 35, "the driver is too old")                            \
    X(cudaErrorMissingConfiguration, 52, "the launch has no configuration")                \
    X(cudaErrorInvalidDeviceFunction, 98, "invalid device function")                       \
    X(cudaErrorNoDevice, 100, "there is no device")                                        \
    X(cudaErrorInvalidDevice, 101, "invalid device ordinal")                               \
    X(cudaErrorInvalidKernelImage, 200, "the kernel cannot be built for the device")       \
    X(cudaErrorUnsupportedLimit, 215, "there is no such limit")                            \
    X(cudaErrorPeerAccessUnsupported, 217, "these devices cannot reach each other")        \
    X(cudaErrorInvalidResourceHandle, 400, "invalid resource handle")                      \
    X(cudaErrorNotReady, 600, "device not ready")                                          \
    X(cudaErrorIllegalAddress, 700, "a kernel used an illegal address")                    \
    X(cudaErrorLaunchOutOfResources, 701, "the kernel cannot have so many threads")        \
    X(cudaErrorPeerAccessAlreadyEnabled, 704, "peer access is enabled already")            \
    X(cudaErrorAssert, 710, "an assertion failed on the device")                           \
    X(cudaErrorHostMemoryAlreadyRegistered, 712, "the memory is registered already")       \
    X(cudaErrorHostMemoryNotRegistered, 713, "the memory is not registered")               \
    X(cudaErrorLaunchFailure, 719, "a kernel failed")                                      \
    X(cudaErrorCooperativeLaunchTooLarge, 720, "so many blocks cannot run at once")        \
    X(cudaErrorNotSupported, 801, "operation not supported")                               \
    X(cudaErrorUnknown, 999, "unknown error")

#define FERRY_ENUMERATOR(name, value, text) name = (value),
typedef enum cudaError {
    FERRY_CUDA_ERRORS(FERRY_ENUMERATOR)
    /* Ferry gives none of the rest, but programs name them. */
    cudaErrorCudartUnloading = 4,
    cudaErrorProfilerDisabled = 5,
    cudaErrorProfilerNotInitialized = 6,
    cudaErrorProfilerAlreadyStarted = 7,
    cudaErrorProfilerAlreadyStopped = 8,
    cudaErrorInvalidHostPointer = 16,
    cudaErrorInvalidTextureBinding = 19,
    cudaErrorAddressOfConstant = 22,
    cudaErrorTextureFetchFailed = 23,
    cudaErrorTextureNotBound = 24,
    cudaErrorSynchronizationError = 25,
    cudaErrorMixedDeviceExecution = 28,
    cudaErrorNotYetImplemented = 31,
    cudaErrorMemoryValueTooLarge = 32,
    cudaErrorInvalidSurface = 37,
    cudaErrorDuplicateVariableName = 43,
    cudaErrorDuplicateTextureName = 44,
    cudaErrorDuplicateSurfaceName = 45,
    cudaErrorDevicesUnavailable = 46,
    cudaErrorIncompatibleDriverContext = 49,
    cudaErrorPriorLaunchFailure = 53,
    cudaErrorLaunchMaxDepthExceeded = 65,
    cudaErrorLaunchFileScopedTex = 66,
    cudaErrorLaunchFileScopedSurf = 67,
    cudaErrorSyncDepthExceeded = 68,
    cudaErrorLaunchPendingCountExceeded = 69,
    cudaErrorStartupFailure = 127,
    cudaErrorMapBufferObjectFailed = 205,
    cudaErrorUnmapBufferObjectFailed = 206,
    cudaErrorNoKernelImageForDevice = 209,
    cudaErrorECCUncorrectable = 214,
    cudaErrorDeviceAlreadyInUse = 216,
    cudaErrorInvalidPtx = 218,
    cudaErrorInvalidGraphicsContext = 219,
    cudaErrorNvlinkUncorrectable = 220,
    cudaErrorJitCompilerNotFound = 221,
    cudaErrorSharedObjectSymbolNotFound = 302,
    cudaErrorSharedObjectInitFailed = 303,
    cudaErrorOperatingSystem = 304,
    cudaErrorLaunchTimeout = 702,
    cudaErrorPeerAccessNotEnabled = 705,
    cudaErrorSetOnActiveProcess = 708,
    cudaErrorTooManyPeers = 711,
    cudaErrorHardwareStackError = 714,
    cudaErrorIllegalInstruction = 715,
    cudaErrorMisalignedAddress = 716,
    cudaErrorInvalidAddressSpace = 717,
    cudaErrorInvalidPc = 718,
    cudaErrorNotPermitted = 800,
    cudaErrorApiFailureBase = 10000
} cudaError_t;
#undef FERRY_ENUMERATOR
