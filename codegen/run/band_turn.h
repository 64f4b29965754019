/* The routine that prepares a band's next turn, and the tables from which it works. It exists once
 * in a module, because LLVM's time follows the number of instructions. */
#pragma once

#include "codegen/llvm/emitter.h"

/* Constant, with a row for each stage but the last. */
typedef enum StageColumn {
    STAGE_STEP_ELEMENTS,
    STAGE_STEP_BYTES,
    STAGE_SCRATCH_OFFSET,
    STAGE_FIRST_READER,
    STAGE_END_READER,
    STAGE_COLUMNS,
} StageColumn;

/* Constant, with a row for each Reader: its stage, and its Footprint. */
typedef enum ReaderColumn {
    READER_STAGE,
    READER_STEP_SIZE,
    READER_ROW_SIZE,
    READER_ROWS_OUT,
    READER_ROWS_IN,
    READER_ROW_ELEMENTS,
    READER_STRIDE,
    READER_LOW,
    READER_WINDOW,
    READER_COLUMNS,
} ReaderColumn;

/* On the thread's stack, with a row for each stage. A stage's steps lie like this:
 *
 *     0             HELD      BEGIN          END         STEPS
 *     |   dropped   |  halo   |  this turn   |  to come  |
 *     ^ ORIGIN      [_______ scratch ________]
 *
 * ORIGIN is the offset in the thread's scratch that step 0 would have. A kernel is given that
 * address as if its value were whole, so the same code serves inside a band and outside. */
typedef enum StateColumn {
    STATE_STEPS,
    STATE_HELD,
    STATE_BEGIN,
    STATE_END,
    STATE_ORIGIN,
    STATE_COLUMNS,
} StateColumn;

/* Each is an array of int64. */
typedef struct BandTables {
    Reg stages, readers, states;
} BandTables;

Dim get_state(Emitter *e, BandTables t, Dim stage, StateColumn column);
void set_state(Emitter *e, BandTables t, Dim stage, StateColumn column, Dim value);
/* From BEGIN to END; it may be empty. */
Span steps_of_turn(Emitter *e, BandTables t, Dim stage);

/* Given the last stage's steps for the next turn, finds all other stages' and makes room
 * for them. */
void prepare_turn(Emitter *e, BandTables t, Reg scratch, Dim last_stage);
