/* `weights` holds, for each unit, a weight for each input and then the bias. */
static void nnbox_sums(const nnbox_real *weights, long inputs, long units, const nnbox_real *x,
    nnbox_real *sums)
{
    for (long unit = 0; unit < units; unit++, weights += inputs + 1) {
        nnbox_real sum = weights[inputs];
        for (long i = 0; i < inputs; i++)
            sum += weights[i] * x[i];
        sums[unit] = sum;
    }
}
