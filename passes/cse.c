/* Merge instructions that compute the same thing, by hashing each one's function and operands. An
 * earlier instruction serves only its own region and those inside it. Equal constants merge too,
 * and a check goes where an earlier one has tested the same condition. */
#include "base/integer.h"
#include "base/map.h"
#include "passes/rewrite.h"

#include <string.h>

enum { SAMPLE_BYTES = 256 };

typedef struct Table {
    Map earlier;
    Text key;
} Table;

static void describe_operands(const Inst *inst, Text *key)
{
    bool swaps = opcode_is_commutative(inst->op) && inst->in[0]->id > inst->in[1]->id;
    for (int i = 0; i < inst->in_count; i++)
        text_append(key, &inst->in[swaps ? 1 - i : i]->id, sizeof(int));
}

/* The earlier instruction with the table's key. Where there is none in scope, `inst` becomes it. */
static Value find_or_add(Table *table, Inst *inst)
{
    void **slot = map_slot(table->key.arena, &table->earlier, table->key.data, table->key.size);
    const Inst *earlier = *slot;
    for (const Region *scope = inst->region; earlier && scope;
         scope = scope->owner ? scope->owner->region : NULL)
        if (earlier->region == scope)
            return *slot;
    *slot = inst;
    return NULL;
}

/* Most weights differ in their first bytes, so only those that do not are hashed whole. */
static Value find_constant(Table *table, Inst *inst)
{
    const void *data = inst->literal->data;
    size_t bytes = literal_bytes(inst->literal);
    size_t extents[] = {(size_t)min_int((int64_t)bytes, SAMPLE_BYTES), bytes};
    for (int i = 0; i < COUNT_OF(extents); i++) {
        uint64_t hash = hash_bytes(0, data, extents[i]);
        text_append(&table->key, &hash, sizeof hash);
        Value earlier = find_or_add(table, inst);
        if (!earlier || !bytes || memcmp(earlier->literal->data, data, bytes) == 0)
            return earlier;
    }
    return NULL;
}

static Value merge_with_earlier(Rewriter *r, Builder *b, Inst *inst)
{
    (void)b;
    Table *table = rewriter_state(r);
    if (inst->op == OP_PARAMETER || inst->op == OP_SIZE || inst->regions.count)
        return NULL;
    table->key.arena = rewriter_scratch(r);
    table->key.size = 0;
    inst_describe(inst, &table->key);
    describe_operands(inst, &table->key);
    return inst->op == OP_CONSTANT ? find_constant(table, inst) : find_or_add(table, inst);
}

/* Unused values would die during the sweep, after the table had taken them, so they go first. */
void merge_common_values(Program *program, const PassContext *context)
{
    Table table = {0};
    remove_dead_code(program, context);
    rewrite(program, context, (Rewrite){merge_with_earlier, &table});
}
