/* What an output's name asks for: the bare object, or a library that holds it. */
#pragma once

#include "codegen/output/machine.h"

typedef enum ContainerKind {
    CONTAINER_OBJECT,
    CONTAINER_ARCHIVE, /* with a symbol index, and without dates or owners */
    /* These take a linker: $CC, or else `cc`, runs in a temporary folder. */
    CONTAINER_SO,
    CONTAINER_DYLIB,
    CONTAINER_DLL,
} ContainerKind;

typedef struct Container {
    ContainerKind kind;
    const char *name; /* without its folder */
    const char *base; /* the path without its extension: out/libm for out/libm.so.1.2 */
} Container;

/* Refuses a name that promises what ingot does not write, such as model.exe. */
bool container_from_name(const char *path, Container *container, Diag *diag);
bool container_check_target(Container container, const Target *target, Diag *diag);

/* The bytes live as long as the diagnostic's arena. */
bool container_fill(Container container, const Object *object, Content *content, Diag *diag);
