static void nnbox_unscale(const double *scale, const nnbox_real *x, double *v)
{
    for (long i = 0; i < NNBOX_OUTPUTS; i++)
        v[i] = (double)x[i] * scale[2 * i + 1] + scale[2 * i];
}
