/* A row of zeros has no direction, and comes out with every cell missing. */
static void nnbox_unit_length(double *v)
{
    double largest = 0.0, sum = 0.0;
    for (long i = 0; i < NNBOX_WIDTH; i++)
        largest = fmax(largest, fabs(v[i]));
    for (long i = 0; i < NNBOX_WIDTH; i++) {
        v[i] = largest > 0.0 ? v[i] / largest : (double)NAN;
        if (!isnan(v[i]))
            sum += v[i] * v[i];
    }
    for (long i = 0; i < NNBOX_WIDTH; i++)
        v[i] /= sqrt(sum);
}
