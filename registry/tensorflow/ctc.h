/* Connectionist temporal classification. Each step of a sequence has a score for every label and
 * for a blank. A path of those spells a transcript once its repeats and then its blanks
 * are gone. */
#pragma once

#include "registry/op.h"

/* The lengths of the sequences in [time, batch, classes], as int32, checked to fit. */
Value sequence_lengths(Builder *b, Op *op, int index, Value scores);
/* log(exp(x) + exp(y)) */
Value log_add(Builder *b, Value x, Value y);
