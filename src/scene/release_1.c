// What programs that were compiled against the first release's headers call.
#include <skein/sync.h>

typedef struct sync_info_1 {
    uint64_t id;
    uint32_t owner;
    bool requested;
} sync_info_1;

SKEIN_API sync_info_1 sk_sync_describe_1(const skein_sync *sync,
                                         skein_entity entity) __asm__("skein_sync_describe");

sync_info_1 sk_sync_describe_1(const skein_sync *sync, skein_entity entity) {
    sync_info_1 info;
    skein_sync_describe_sized(sync, entity, (skein_sync_info *)&info, sizeof info);
    return info;
}
