/* TFLite has no lists. Its converter makes one a tensor, and spells `list[i] = row` as
 *
 *     concat(list[:i], row, list[i + 1:])
 *
 * which every loop over a sequence has. Read as it stands, that would copy the list in each trip,
 * and nothing would show that its length stays the same. */
#pragma once

#include "ir/builder.h"

/* The update that a concat along the first axis spells, or NULL. */
Value as_list_update(Builder *b, const Value *parts, int count);
