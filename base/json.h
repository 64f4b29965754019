/* Writes JSON. The outer two levels get a line for each member, and deeper ones share a line. */
#pragma once

#include "base/text.h"

/* Start one with `(Json){.text.arena = arena}`. */
typedef struct Json {
    Text text;
    int depth;
    bool has_members;
} Json;

/* `key` is NULL at the top and inside an array. `bracket` is one of {[ and then of ]}. */
void json_open(Json *json, const char *key, char bracket);
void json_close(Json *json, char bracket);

void json_string(Json *json, const char *key, const char *value); /* NULL gives null */
void json_number(Json *json, const char *key, double value);      /* so does a non-finite one */
void json_bool(Json *json, const char *key, bool value);
