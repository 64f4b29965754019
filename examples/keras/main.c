/* Scores two images with a model that Keras exported. */
#include "model.h"

#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 2, IMAGE_SIZE = 6 * 6 * 2, CLASSES = 4 };

int main(void)
{
    float images[BATCH * IMAGE_SIZE], scores[BATCH][CLASSES];
    for (int i = 0; i < BATCH * IMAGE_SIZE; i++)
        images[i] = (float)(i % 7 - 3) / 4;

    int64_t batch = BATCH;
    void *workspace = aligned_alloc(64, model_workspace_size(&batch, 1));
    int status = model_call(batch, images, scores[0], workspace);
    free(workspace);
    if (status) {
        fprintf(stderr, "%s\n", model_strerror(status));
        return 1;
    }
    for (int i = 0; i < BATCH; i++)
        printf("%.3f %.3f %.3f %.3f\n", scores[i][0], scores[i][1], scores[i][2], scores[i][3]);
    return 0;
}
