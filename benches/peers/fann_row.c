/* Prints the seconds that FANN takes over a file of rows of ten floats, one row at a time. */

#include <floatfann.h>
#include <stdio.h>
#include <time.h>

enum { INPUTS = 10, MOST_ROWS = 20000 };
static float rows[MOST_ROWS][INPUTS];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) return 1;
    size_t count = fread(rows, sizeof rows[0], MOST_ROWS, file);

    struct fann *network = fann_create_standard(3, INPUTS, 30, 1);
    fann_randomize_weights(network, -0.5f, 0.5f);
    fann_set_activation_function_hidden(network, FANN_SIGMOID_SYMMETRIC);
    fann_set_activation_steepness_hidden(network, 1.0f);
    fann_set_activation_function_output(network, FANN_LINEAR);

    double start = now();
    for (size_t row = 0; row < count; row++) fann_run(network, rows[row]);
    printf("%.9f\n", now() - start);
    return 0;
}
