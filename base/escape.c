#include "base/escape.h"

#include <ctype.h>
#include <string.h>

/* The size of the UTF-8 sequence at `at`, whose code point it stores; 0 where it is invalid. */
static int decode_utf8(const char *at, uint32_t *code)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)at;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    int size = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    *code &= 0x7fU >> size;
    for (int i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < lowest[size] || *code > 0x10ffff || is_surrogate ? 0 : size;
}

/* C0 and C1 controls, and the characters that break a line or reverse its direction. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static bool is_printable_ascii(char c)
{
    return c >= ' ' && c <= '~';
}

static void spell_byte(Text *text, char byte)
{
    if (byte == '\n' || byte == '\t')
        text_printf(text, "\\%c", byte == '\n' ? 'n' : 't');
    else
        text_printf(text, "\\x%02x", (unsigned char)byte);
}

const char *quote_json(Arena *arena, const char *name)
{
    Text text = {.arena = arena};
    text_printf(&text, "\"");
    while (*name) {
        uint32_t code = 0;
        int size = decode_utf8(name, &code);
        if (!size) /* JSON cannot hold the byte, so it gets its spelling. */
            text_printf(&text, "\\\\x%02x", (unsigned char)*name);
        else if (is_control(code))
            text_printf(&text, "\\u%04x", (unsigned)code);
        else if (code == '"' || code == '\\')
            text_printf(&text, "\\%c", *name);
        else
            text_append(&text, name, (size_t)size);
        name += size ? size : 1;
    }
    text_printf(&text, "\"");
    return text_string(&text);
}

const char *quote_c(Arena *arena, const char *name)
{
    Text text = {.arena = arena};
    text_printf(&text, "\"");
    for (; *name; name++) {
        if (!is_printable_ascii(*name))
            text_printf(&text, "\\%03o", (unsigned char)*name);
        else /* A question mark could start a trigraph. */
            text_printf(&text, "%s%c", strchr("\"\\?", *name) ? "\\" : "", *name);
    }
    text_printf(&text, "\"");
    return text_string(&text);
}

const char *quote_shell(Arena *arena, const char *name)
{
    const char *end = name;
    while (*end && (isalnum((unsigned char)*end) || strchr("_-+=.,/:@", *end)))
        end++;
    if (*name && !*end)
        return name;
    bool is_plain = !strcmp(escape_terminal(arena, name), name);
    Text text = {.arena = arena};
    text_printf(&text, "%s'", is_plain ? "" : "$");
    for (; *name; name++) {
        if (is_plain && *name == '\'')
            text_printf(&text, "'\\''");
        else if (is_plain || (is_printable_ascii(*name) && !strchr("'\\", *name)))
            text_append(&text, name, 1);
        else
            text_printf(&text, "\\%03o", (unsigned char)*name);
    }
    text_printf(&text, "'");
    return text_string(&text);
}

const char *escape_c_comment(Arena *arena, const char *name)
{
    Text text = {.arena = arena};
    for (const char *c = name; *c; c++) {
        /* Backslashes, and the trigraph for one, could join the next line. */
        bool is_trigraph = c[0] == '?' && c[1] == '?';
        bool may_meet_slash = c == name || c[-1] == '/' || c[1] == '/' || !c[1];
        if (!is_printable_ascii(*c) || (*c == '*' && may_meet_slash) || *c == '\\' || is_trigraph)
            spell_byte(&text, *c);
        else
            text_append(&text, c, 1);
    }
    return text_string(&text);
}

const char *escape_terminal(Arena *arena, const char *name)
{
    Text text = {.arena = arena};
    while (*name) {
        uint32_t code = 0;
        int size = decode_utf8(name, &code);
        if (!size || is_control(code)) {
            spell_byte(&text, *name++);
        } else {
            text_append(&text, name, (size_t)size);
            name += size;
        }
    }
    return text_string(&text);
}

const char *escape_dot(Arena *arena, const char *name)
{
    Text text = {.arena = arena};
    for (name = escape_terminal(arena, name); *name; name++) {
        if (*name == '&') /* Graphviz expands HTML entities. */
            text_printf(&text, "&amp;");
        else
            text_printf(&text, "%s%c", strchr("\"\\", *name) ? "\\" : "", *name);
    }
    return text_string(&text);
}

const char *identifier_from(Arena *arena, const char *name)
{
    Text text = {.arena = arena};
    bool after_gap = false;
    for (; *name; name++) {
        if (!is_printable_ascii(*name) || !isalnum((unsigned char)*name)) {
            after_gap = text.size > 0;
            continue;
        }
        if (!text.size && isdigit((unsigned char)*name))
            text_printf(&text, "x");
        text_printf(&text, "%s%c", after_gap ? "_" : "", *name);
        after_gap = false;
    }
    return text.size ? text_string(&text) : "x";
}

/* The count kept for an identifier, in any case. It is 0 while the identifier is free. */
static int *uses_of(Arena *arena, Map *taken, const char *identifier)
{
    char *key = arena_printf(arena, "%s", identifier);
    for (char *at = key; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    void **slot = map_slot(arena, taken, key, strlen(key));
    if (!*slot)
        *slot = NEW(arena, int);
    return *slot;
}

const char *unique_identifier(Arena *arena, Map *taken, const char *name)
{
    const char *stem = identifier_from(arena, name), *identifier = stem;
    int *stem_uses = uses_of(arena, taken, stem), *uses = stem_uses;
    while (*uses) {
        identifier = arena_printf(arena, "%s_%d", stem, ++*stem_uses);
        uses = uses_of(arena, taken, identifier);
    }
    *uses = 1;
    return identifier;
}
