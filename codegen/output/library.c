#include "codegen/output/library.h"

#include "base/file.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ; /* NOLINT: POSIX declares it in no header */

#define ARCHIVE_MAGIC "!<arch>\n"
enum { MEMBER_HEADER_BYTES = 60, MEMBER_ALIGNMENT = 8, BSD_NAME_BYTES = 12 };

#define LINK_IT "write a .o file, and link that with your program"
#define NO_LINKER "set CC to a C compiler for the target, or write a .o or .a file instead"

/* Any other name gets an object. */
static const struct {
    const char *extension;
    ContainerKind kind;
    const char *way_out; /* where the name is refused */
} extensions[] = {
    {".a", CONTAINER_ARCHIVE},
    {".lib", CONTAINER_ARCHIVE},
    {".so", CONTAINER_SO},
    {".dylib", CONTAINER_DYLIB},
    {".dll", CONTAINER_DLL},
    {".pyd", .way_out = "write a .dll, and load it with ctypes"},
    {".bundle", .way_out = "write a .dylib"},
    {".framework", .way_out = "write a .dylib or a .a, and put that into the framework"},
    {".exe", .way_out = LINK_IT},
    {".elf", .way_out = LINK_IT},
    {".wasm", .way_out = LINK_IT},
    {".c", .way_out = LINK_IT},
    {".cc", .way_out = LINK_IT},
    {".cpp", .way_out = LINK_IT},
    {".s", .way_out = "`ingot inspect --asm` prints the assembly"},
    {".ll", .way_out = "`ingot inspect --llvm` prints LLVM's IR"},
    {".bc", .way_out = "`ingot inspect --llvm` prints LLVM's IR"},
};

/* With its dot, and for libm.so.1.2 with the version. Empty where there is none. */
static const char *extension_of(const char *name)
{
    for (const char *so = strstr(name, ".so."); so; so = strstr(so + 1, ".so."))
        if (so != name && !so[3 + strspn(so + 3, ".0123456789")])
            return so;
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

bool container_from_name(const char *path, Container *container, Diag *diag)
{
    const char *extension = extension_of(path_name(path));
    *container = (Container){CONTAINER_OBJECT, path_name(path),
                             arena_printf(diag->arena, "%.*s", (int)(extension - path), path)};
    if (!strncmp(extension, ".so.", 4))
        extension = ".so";
    for (int i = 0; i < COUNT_OF(extensions); i++) {
        if (strcasecmp(extension, extensions[i].extension) != 0)
            continue;
        container->kind = extensions[i].kind;
        if (extensions[i].way_out) {
            diag_fail(diag, "ingot writes objects and libraries, but '%s' names neither", path);
            diag_hint(diag, "%s", extensions[i].way_out);
        }
    }
    return !diag_failed(diag);
}

static bool refuse_library(Container container, const Target *target, const char *way_out,
                           Diag *diag)
{
    diag_fail(diag, "ingot cannot link '%s' for %s", container.name, target->triple);
    diag_hint(diag, "%s", way_out);
    return false;
}

bool container_check_target(Container container, const Target *target, Diag *diag)
{
    if (container.kind == CONTAINER_OBJECT || container.kind == CONTAINER_ARCHIVE)
        return true;
    if (container.kind == CONTAINER_DYLIB && target->format != FORMAT_MACH_O)
        return refuse_library(container, target,
                              "write a .so, or add a target such as --target arm64-apple-macos",
                              diag);
    if (container.kind == CONTAINER_DLL && target->format != FORMAT_COFF)
        return refuse_library(container, target, "write a .so, or add --target x86_64-windows-gnu",
                              diag);
    if (strstr(target->triple, "-msvc"))
        return refuse_library(container, target,
                              "write a .obj, and run `link /DLL` with an /EXPORT for each function",
                              diag);
    const char *compiler = getenv("CC");
    if (target_is_host(target) || (compiler && *compiler))
        return true;
    diag_fail(diag, "a shared library for %s needs a linker for it", target->triple);
    diag_hint(diag, NO_LINKER);
    return false;
}

static void put_word(Text *text, size_t value, bool is_big_endian)
{
    for (int i = 0; i < 4; i++) {
        unsigned char byte = (unsigned char)(value >> 8 * (is_big_endian ? 3 - i : i));
        text_append(text, &byte, 1);
    }
}

/* Apple's linkers read the BSD form, in which a name precedes its member's content, and all others
 * the System V form. `name` has at most 11 bytes. */
static void put_member(Arena *arena, Content *archive, bool is_bsd, const char *name,
                       Content member)
{
    char padded[BSD_NAME_BYTES] = {0};
    size_t name_bytes = is_bsd ? sizeof padded : 0, size = content_size(member);
    memcpy(padded, name, strlen(name) + 1);
    Text header = {.arena = arena};
    text_printf(&header, "%-16s%-12d%-6d%-6d%-8d%-10zu`\n", is_bsd ? "#1/12" : name, 0, 0, 0, 644,
                name_bytes + size);
    text_append(&header, padded, name_bytes);
    content_add(arena, archive, (Bytes){header.data, header.size});
    content_add_all(arena, archive, member);
    if (size % 2)
        content_add(arena, archive, bytes_of("\n"));
}

/* Every symbol is in the member at `offset`. The padding aligns that member's content. */
static Bytes symbol_index(Arena *arena, const Object *object, size_t offset)
{
    bool is_bsd = object->target->format == FORMAT_MACH_O;
    Text index = {.arena = arena}, names = {.arena = arena};
    put_word(&index, (size_t)object->exports.count * (is_bsd ? 8 : 1), !is_bsd);
    EACH (name, object->exports) {
        if (is_bsd)
            put_word(&index, names.size, false);
        put_word(&index, offset, !is_bsd);
        text_printf(&names, "%s%s%c", is_bsd ? "_" : "", *name, '\0');
    }
    while ((index.size + (is_bsd ? 4 : 0) + names.size) % MEMBER_ALIGNMENT)
        text_append(&names, "", 1);
    if (is_bsd)
        put_word(&index, names.size, false);
    text_append(&index, names.data, names.size);
    return (Bytes){index.data, index.size};
}

static bool library_static(const Object *object, Content *library, Diag *diag)
{
    Arena *arena = diag->arena;
    size_t size = content_size(object->content);
    if (size > UINT32_MAX) {
        diag_fail(diag, "an object of %zu bytes is too large for an archive", size);
        diag_hint(diag, "write a .o file instead");
        return false;
    }
    bool is_bsd = object->target->format == FORMAT_MACH_O;
    size_t index_bytes = symbol_index(arena, object, 0).size + (is_bsd ? BSD_NAME_BYTES : 0);
    size_t offset = strlen(ARCHIVE_MAGIC) + MEMBER_HEADER_BYTES + index_bytes;

    *library = content_from(arena, bytes_of(ARCHIVE_MAGIC));
    put_member(arena, library, is_bsd, is_bsd ? "__.SYMDEF" : "/",
               content_from(arena, symbol_index(arena, object, offset)));
    put_member(arena, library, is_bsd,
               arena_printf(arena, "%.8s.o%s", object->prefix, is_bsd ? "" : "/"), object->content);
    return true;
}

/* The shell splits $CC into words, as make does. The paths reach it as arguments, not as code.
 * Apple's linker would otherwise record the temporary path as the library's name. */
static bool run_linker(const Object *object, char *object_path, char *library_path, Diag *diag)
{
    char *command = arena_printf(
        diag->arena, "exec ${CC:-cc} -shared \"$0\" -lm -o \"$1\"%s",
        object->target->format == FORMAT_MACH_O ? " -install_name \"@rpath/${1##*/}\"" : "");
    char *arguments[] = {"sh", "-c", command, object_path, library_path, NULL};
    pid_t linker = 0;
    int status = 0, error = posix_spawn(&linker, "/bin/sh", NULL, NULL, arguments, environ);
    if (error)
        return diag_fail(diag, "cannot start the linker: %s", strerror(error));
    while (waitpid(linker, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status == 0)
        return true;
    diag_fail(diag, "the C compiler could not link the shared library");
    diag_hint(diag, NO_LINKER);
    return false;
}

static bool library_shared(const Object *object, const char *name, Content *library, Diag *diag)
{
    const char *temporary = getenv("TMPDIR");
    Arena *arena = diag->arena;
    char *folder =
        arena_printf(arena, "%s/ingot-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!mkdtemp(folder))
        return diag_fail(diag, "%s: cannot create the folder: %s", folder, strerror(errno));

    char *object_path = arena_printf(arena, "%s/model.o", folder);
    char *library_path = arena_printf(arena, "%s/%s", folder, name);
    File linked = {0};
    bool ok = files_write(&(OutputFile){object_path, object->content}, 1, diag) &&
              run_linker(object, object_path, library_path, diag) &&
              file_read(library_path, &linked, diag);
    *library = content_from(arena, linked.content);
    unlink(object_path);
    unlink(library_path);
    rmdir(folder);
    return ok;
}

bool container_fill(Container container, const Object *object, Content *content, Diag *diag)
{
    *content = object->content;
    if (container.kind == CONTAINER_OBJECT)
        return true;
    return container.kind == CONTAINER_ARCHIVE
               ? library_static(object, content, diag)
               : library_shared(object, container.name, content, diag);
}
