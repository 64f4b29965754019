#include "base/json.h"

#include "base/escape.h"

#include <math.h>

enum { LEVELS_WITH_LINES = 2 };

static void begin_member(Json *json, const char *key)
{
    if (json->depth > LEVELS_WITH_LINES)
        text_printf(&json->text, "%s", json->has_members ? ", " : "");
    else if (json->depth)
        text_printf(&json->text, "%s\n%*s", json->has_members ? "," : "", 2 * json->depth, "");
    if (key)
        text_printf(&json->text, "%s: ", quote_json(json->text.arena, key));
    json->has_members = true;
}

void json_open(Json *json, const char *key, char bracket)
{
    begin_member(json, key);
    text_printf(&json->text, "%c", bracket);
    json->depth++;
    json->has_members = false;
}

void json_close(Json *json, char bracket)
{
    if (json->depth-- <= LEVELS_WITH_LINES && json->has_members)
        text_printf(&json->text, "\n%*s", 2 * json->depth, "");
    text_printf(&json->text, "%c%s", bracket, json->depth ? "" : "\n");
    json->has_members = true;
}

void json_string(Json *json, const char *key, const char *value)
{
    begin_member(json, key);
    text_printf(&json->text, "%s", value ? quote_json(json->text.arena, value) : "null");
}

void json_number(Json *json, const char *key, double value)
{
    begin_member(json, key);
    if (!isfinite(value))
        text_printf(&json->text, "null");
    else
        text_printf(&json->text, value == floor(value) ? "%.0f" : "%.9g", value);
}

void json_bool(Json *json, const char *key, bool value)
{
    begin_member(json, key);
    text_printf(&json->text, "%s", value ? "true" : "false");
}
