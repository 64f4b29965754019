/* GCC, Clang, Rust and Apple each spell a triple their own way, and LLVM's C API does not normalise
 * them: a three-part ARM triple silently selects the wrong calling convention. So each spelling is
 * reduced to a platform's name, by dropping vendors and versions and replacing synonyms. */
#include "base/suggest.h"
#include "target/known.h"

#include <string.h>

typedef struct Synonym {
    const char *word, *meaning;
} Synonym;

static const Synonym part_synonyms[] = {
    {"amd64", "x86_64"},
    {"arm64", "aarch64"},
    {"arm", "armv7"},
    {"armv7a", "armv7"},
    {"armv7l", "armv7"},
    {"riscv64gc", "riscv64"},
    {"unknown", ""},
    {"none", ""},
    {"pc", ""},
    {"apple", ""},
    {"w64", ""},
    {"alpine", ""},
    {"conda", ""},
    {"redhat", ""},
    {"suse", ""},
    {"darwin", "macos"},
    {"macosx", "macos"},
    {"mingw32", "windows-gnu"},
    {"androideabi", "android"},
    {"wasip1", "wasi"},
    {0},
};

static const Synonym name_synonyms[] = {
    {"x86_64-linux", "x86_64-linux-gnu"},
    {"aarch64-linux", "aarch64-linux-gnu"},
    {"riscv64-linux", "riscv64-linux-gnu"},
    {"armv7-linux", "armv7-linux-gnueabihf"},
    {"x86_64-windows", "x86_64-windows-msvc"},
    {"aarch64-windows", "aarch64-windows-msvc"},
    {"armv7-android", "armv7-linux-android"},
    {"aarch64-android", "aarch64-linux-android"},
    {"armv7-eabi", "thumbv7m-eabi"},
    {"armv7-eabihf", "thumbv7em-eabihf"},
    {0},
};

static const char *meaning_of(const Synonym *synonyms, const char *word)
{
    for (; synonyms->word; synonyms++)
        if (!strcmp(synonyms->word, word))
            return synonyms->meaning;
    return word;
}

static const char *without_version(Arena *arena, const char *part)
{
    static const char *const versioned[] = {"darwin",      "macos",   "macosx",  "ios",
                                            "androideabi", "android", "freebsd", "msvc"};
    const char *stem = arena_printf(arena, "%.*s", (int)strcspn(part, "0123456789"), part);
    for (int i = 0; i < COUNT_OF(versioned); i++)
        if (!strcmp(stem, versioned[i]))
            return stem;
    return part;
}

static const char *reduce_triple(Arena *arena, const char *triple)
{
    Text name = {.arena = arena};
    while (*triple) {
        int length = (int)strcspn(triple, "-");
        const char *part = arena_printf(arena, "%.*s", length, triple);
        part = meaning_of(part_synonyms, without_version(arena, part));
        if (*part)
            text_printf(&name, "%s%s", name.size ? "-" : "", part);
        triple += length + (triple[length] == '-');
    }
    return meaning_of(name_synonyms, text_string(&name));
}

static const Platform *platform_named(const char *name)
{
    for (const Platform *platform = known_platforms; platform->name; platform++)
        if (!strcmp(platform->name, name))
            return platform;
    return NULL;
}

#if defined __x86_64__
#define HOST_ARCH "x86_64"
#elif defined __aarch64__
#define HOST_ARCH "aarch64"
#elif defined __riscv
#define HOST_ARCH "riscv64"
#else
#define HOST_ARCH "unknown"
#endif

#if defined __APPLE__
#define HOST_SYSTEM "macos"
#elif defined __FreeBSD__
#define HOST_SYSTEM "freebsd"
#elif defined __GLIBC__
#define HOST_SYSTEM "linux-gnu"
#else
#define HOST_SYSTEM "linux-musl"
#endif

const Platform *platform_of_host(void)
{
    return platform_named(HOST_ARCH "-" HOST_SYSTEM);
}

const Platform *platform_find(const char *triple, Diag *diag)
{
    if (!triple)
        triple = HOST_ARCH "-" HOST_SYSTEM;
    Suggestions near = {.typed = reduce_triple(diag->arena, triple)};
    const Platform *found = platform_named(near.typed);
    if (found)
        return found;

    diag_fail(diag, "unknown target '%s'", triple);
    Text all = {.arena = diag->arena};
    for (const Platform *platform = known_platforms; platform->name; platform++) {
        suggestions_offer(&near, platform->name);
        text_printf(&all, " %s", platform->name);
    }
    if (!suggestions_hint(&near, diag))
        diag_hint(diag, "the targets are%s", text_string(&all));
    return NULL;
}
