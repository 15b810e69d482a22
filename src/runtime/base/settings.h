/* settings.h: the environment variables that Ferry obeys. */
#ifndef FERRY_SETTINGS_H
#define FERRY_SETTINGS_H

typedef enum ferry_setting_id {
    FERRY_SETTING_DEVICES,
    FERRY_SETTING_REPORT,
    FERRY_SETTING_TRACE,
    FERRY_SETTING_CACHE,
    FERRY_SETTING_CACHE_SIZE,
    FERRY_SETTING_SPECIALISE,
    FERRY_SETTING_STACK_SIZE,
    FERRY_SETTING_FARM_WORKERS,
    FERRY_SETTING_HALO,
    FERRY_SETTING_MESSAGE_BYTES,
    FERRY_SETTING_CHECK_ACCESSES,
    FERRY_SETTING_MPI,
    FERRY_SETTING_CC,
    FERRY_SETTING_ACC_DEVICE_TYPE,
    FERRY_SETTING_ACC_DEVICE_NUM,
    FERRY_SETTING_ACC_PROFLIB,
    FERRY_SETTING_OMP_DEFAULT_DEVICE,
    FERRY_SETTING_OMP_TARGET_OFFLOAD,
    FERRY_SETTING_OMP_NUM_THREADS,
    FERRY_SETTING_OFFLOAD_DEVICES,
    FERRY_SETTING_OFFLOAD_REPORT,
    FERRY_SETTING_MIC_ENV_PREFIX,
    FERRY_SETTING_CUDA_VISIBLE_DEVICES,
    FERRY_SETTING_COUNT
} ferry_setting_id;

typedef struct ferry_setting {
    const char *name, *help, *if_unset;
} ferry_setting;

extern const ferry_setting ferry_settings[FERRY_SETTING_COUNT];

/* Null if the variable is unset or empty. */
const char *ferry_setting_value(ferry_setting_id id);

#endif
