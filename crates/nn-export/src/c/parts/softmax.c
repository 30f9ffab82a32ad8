static void nnbox_share_out(double *v)
{
    double total = 0.0;
    for (long i = 0; i < NNBOX_OUTPUTS; i++)
        total += v[i];
    for (long i = 0; i < NNBOX_OUTPUTS; i++)
        v[i] /= total;
}

static void nnbox_softmax(const nnbox_real *x, double *v)
{
    double top = (double)x[0];
    for (long i = 0; i < NNBOX_OUTPUTS; i++)
        top = fmax(top, (double)x[i]);
    for (long i = 0; i < NNBOX_OUTPUTS; i++)
        v[i] = exp((double)x[i] - top);
    nnbox_share_out(v);
}
