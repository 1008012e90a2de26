/* ggpo_log and ggpo_logv take C's variable arguments. exports.rs jumps here. */

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void farcouch_logv(void *session, const char *format, va_list arguments) {
    const char *path = getenv("FARCOUCH_LOG");
    FILE *log = session && format && path ? fopen(path, "a") : NULL;
    if (log) {
        vfprintf(log, format, arguments);
        fclose(log);
    }
}

void farcouch_log(void *session, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    farcouch_logv(session, format, arguments);
    va_end(arguments);
}
