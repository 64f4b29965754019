/* Reads three hand-drawn digits with one compiled model: first one alone, then all at once. */
#include "digits.h"

#include <stdio.h>
#include <stdlib.h>

enum { SIDE = 8, PIXELS = SIDE * SIDE, CLASSES = 10, DRAWINGS = 3 };

static const char *const drawings[SIDE][DRAWINGS] = {
    {"  ##### ", "  ####  ", "    ##  "}, //
    {"     ## ", " ##  ## ", "   ##   "}, //
    {"     #  ", " ##  ## ", "  ##    "}, //
    {"  ##### ", " ##  ## ", " ##  ## "}, //
    {"   ##   ", " ##  ## ", " ###### "}, //
    {"   #    ", " ##  ## ", "  ####  "}, //
    {"  ##    ", " ##  ## ", "    ##  "}, //
    {"  ##    ", "  ####  ", "    #   "},
};

static int classify(const float *images, int64_t batch)
{
    float probabilities[DRAWINGS][CLASSES];
    void *workspace = aligned_alloc(64, (digits_workspace_size(&batch, 1) / 64 + 1) * 64);
    if (!workspace)
        return 1;
    int status = digits_call(batch, images, probabilities[0], workspace);
    free(workspace);
    if (status) {
        fprintf(stderr, "%s\n", digits_strerror(status));
        return 1;
    }

    printf("batch of %d:", (int)batch);
    for (int i = 0; i < batch; i++) {
        int best = 0;
        for (int digit = 1; digit < CLASSES; digit++)
            if (probabilities[i][digit] > probabilities[i][best])
                best = digit;
        printf("  %d (%.0f%%)", best, 100 * probabilities[i][best]);
    }
    printf("\n");
    return 0;
}

int main(void)
{
    float images[DRAWINGS * PIXELS];
    for (int y = 0; y < SIDE; y++) {
        printf("%s  %s  %s\n", drawings[y][0], drawings[y][1], drawings[y][2]);
        for (int i = 0; i < DRAWINGS; i++)
            for (int x = 0; x < SIDE; x++)
                images[i * PIXELS + y * SIDE + x] = drawings[y][i][x] == '#' ? 16 : 0;
    }
    return classify(images, 1) || classify(images, DRAWINGS);
}
