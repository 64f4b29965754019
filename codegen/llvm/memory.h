/* Loads and stores at an offset that may differ between lanes. How it differs picks the
 * instruction: not at all is a scalar, by one is a plain vector, by a fixed pattern is loads and a
 * shuffle, and anything else is a gather. No byte outside the lanes' own range is touched. */
#pragma once

#include "codegen/llvm/emitter.h"

/* The offset counts elements, and is the same in all lanes. */
Reg address_at(Emitter *e, Reg base, Type type, Dim offset);
Reg load_at(Emitter *e, Reg base, Type type, Dim offset);
void store_at(Emitter *e, Reg base, Type type, Dim offset, Reg value);

/* The byte at each address, which is an integer; 0 where the condition does not hold. */
Reg load_bytes_where(Emitter *e, Reg condition, Reg addresses);

enum { CACHE_LINE = 64 };

/* What is read once and soon goes to the first cache. What is needed later would crowd that one.
 * The numbers are LLVM's. */
typedef enum CacheLevel { SECOND_CACHE = 2, FIRST_CACHE = 3 } CacheLevel;

/* Any address will do. */
void prefetch(Emitter *e, Reg address, CacheLevel level);
void copy_bytes(Emitter *e, Reg to, Reg from, Dim bytes, bool may_overlap);
