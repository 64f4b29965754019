#pragma once

#include "digits.h"

/* Sets the fields that let the model use this many threads, and undoes it. */
void start_threads(digits_args *args, int threads);
void stop_threads(digits_args *args);
