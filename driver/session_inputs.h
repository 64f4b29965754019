/* What the two halves of a session ask of each other. */
#pragma once

#include "driver/session.h"

/* Each flag is "NAME=FILE", or a FILE that tells by itself which inputs it holds. */
bool session_read_inputs(Session *s, Words flags, Diag *diag);

/* Aligned to a cache line. NULL where the port's tensor is too large for this machine. */
Literal *session_allocate(const Port *port, Type type, Shape shape, Diag *diag);
