/* Runs a large batch on one thread and then on four. The results are the same to the bit. */
#include "threads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 1024, THREADS = 4 };

static float images[BATCH * 8 * 8], alone[BATCH * 10], together[BATCH * 10];

int main(void)
{
    for (int i = 0; i < BATCH * 8 * 8; i++)
        images[i] = (float)(i % 17);
    const int64_t batch = BATCH;
    const void *inputs[] = {images};
    void *outputs[] = {together};
    void *workspace = aligned_alloc(64, (digits_workspace_size(&batch, THREADS) / 64 + 1) * 64);
    if (!workspace)
        return 1;

    digits_args args = {
        .dims = &batch, .inputs = inputs, .outputs = outputs, .workspace = workspace};
    start_threads(&args, THREADS);
    bool failed = digits_call(batch, images, alone, workspace) || digits_run(&args);
    stop_threads(&args);
    free(workspace);

    failed = failed || memcmp(alone, together, sizeof alone) != 0;
    puts(failed ? "the results differ" : "the results are identical");
    return failed;
}
