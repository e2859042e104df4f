/* Attributes of streams and launches that change no result. */
#include "api/common/work.h"

static bool is_valid_window(const struct cudaAccessPolicyWindow *window)
{
    return window->num_bytes <= max_access_window_bytes() && window->hitRatio >= 0 && window->hitRatio <= 1 &&
           (unsigned)window->hitProp <= cudaAccessPropertyPersisting &&
           (unsigned)window->missProp <= cudaAccessPropertyStreaming;
}

cudaError_t set_hint(Hints *hints, cudaLaunchAttributeID id, const cudaLaunchAttributeValue *value)
{
    Hints changed = *hints;
    switch (id) {
    case cudaLaunchAttributeAccessPolicyWindow: changed.window = value->accessPolicyWindow; break;
    case cudaLaunchAttributeSynchronizationPolicy: changed.waiting = value->syncPolicy; break;
    case cudaLaunchAttributeMemSyncDomainMap: changed.domain_map = value->memSyncDomainMap; break;
    case cudaLaunchAttributeMemSyncDomain: changed.domain = value->memSyncDomain; break;
    default: return cudaErrorInvalidValue;
    }
    if (!is_valid_window(&changed.window) || changed.waiting < cudaSyncPolicyAuto ||
        changed.waiting > cudaSyncPolicyBlockingSync ||
        (unsigned)changed.domain > cudaLaunchMemSyncDomainRemote)
        return cudaErrorInvalidValue;
    *hints = changed;
    return cudaSuccess;
}

cudaError_t get_hint(const Hints *hints, cudaLaunchAttributeID id, cudaLaunchAttributeValue *value)
{
    switch (id) {
    case cudaLaunchAttributeAccessPolicyWindow: value->accessPolicyWindow = hints->window; break;
    case cudaLaunchAttributeSynchronizationPolicy: value->syncPolicy = hints->waiting; break;
    case cudaLaunchAttributeMemSyncDomainMap: value->memSyncDomainMap = hints->domain_map; break;
    case cudaLaunchAttributeMemSyncDomain: value->memSyncDomain = hints->domain; break;
    default: return cudaErrorInvalidValue;
    }
    return cudaSuccess;
}

/* No line of the L2 is ever kept longer than another. */
cudaError_t api_reset_persisting_l2(void) { return cudaSuccess; }
