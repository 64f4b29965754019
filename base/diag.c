#include "base/diag.h"

bool diag_fail(Diag *diag, const char *format, ...)
{
    diag->closed = diag_failed(diag);
    if (diag->closed)
        return false;
    Text text = {.arena = diag->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    diag->message = text_string(&text);
    return false;
}

void diag_hint(Diag *diag, const char *format, ...)
{
    if (diag->closed || !diag_failed(diag))
        return;
    Text text = {.arena = diag->arena};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    PUSH(diag->arena, diag->hints, text_string(&text));
}
