// Composing remarks and warnings about input, and passing them to the host.
#include "text/message.h"

#include <stdio.h>
#include <string.h>

void sk_remark(const sk_notifier *notifier, const char *format, ...) {
    if (!notifier->notify) return;
    skein_error remark;
    va_list arguments;
    va_start(arguments, format);
    sk_error_vset(&remark, SKEIN_OK, format, arguments);
    va_end(arguments);
    notifier->notify(remark.message, notifier->data);
}

void sk_listing_add(sk_listing *listing, const char *format, ...) {
    if (listing->is_full) return;
    skein_error item;
    va_list arguments;
    va_start(arguments, format);
    sk_error_vset(&item, SKEIN_OK, format, arguments);
    va_end(arguments);
    size_t used = strlen(listing->text);
    size_t room = sizeof listing->text - used;
    listing->is_full = strlen(item.message) + sizeof ", , ..." > room;
    snprintf(listing->text + used, room, "%s%s", used ? ", " : "",
             listing->is_full ? "..." : item.message);
}
