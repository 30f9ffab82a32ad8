/* The values that training covers. A category is a whole number among them. */
typedef struct {
    double low, high;
    int is_category;
} nnbox_range;

enum { NNBOX_STEP_NUMBER, NNBOX_STEP_MISSING, NNBOX_STEP_IS, NNBOX_STEP_RAMP };

/* One encoded input: the number itself, whether it is missing, whether it is the category `low`,
 * or a ramp from `low` to `high`. It is `fill` for a missing cell or an unknown category. */
typedef struct {
    long input;
    int step;
    double low, high, fill;
} nnbox_feature;

static int nnbox_covers(const nnbox_range *range, double x)
{
    return x >= range->low && x <= range->high && !(range->is_category && x > floor(x));
}

static int nnbox_check(const nnbox_range *ranges, const double *in)
{
    int status = 0;
    for (long i = 0; i < NNBOX_INPUTS; i++) {
        if (isnan(in[i]))
            status |= NNBOX_FILLED;
        else if (!nnbox_covers(&ranges[i], in[i]))
            status |= NNBOX_RANGE_EXCEEDED;
    }
    return status;
}

static void nnbox_encode(const nnbox_range *ranges, const nnbox_feature *features, long count,
    const double *in, double *v)
{
    for (long i = 0; i < count; i++) {
        const nnbox_feature *f = &features[i];
        double x = in[f->input];
        if (isnan(x))
            v[i] = f->fill;
        else if (f->step == NNBOX_STEP_NUMBER)
            v[i] = x;
        else if (f->step == NNBOX_STEP_MISSING)
            v[i] = 0.0;
        else if (f->step == NNBOX_STEP_IS)
            v[i] = nnbox_covers(&ranges[f->input], x) ? (double)((long)x == (long)f->low) : f->fill;
        else
            v[i] = fmin(fmax((x - f->low) / (f->high - f->low), 0.0), 1.0);
    }
}

/* `scale` holds an offset and a spread for each value. This is always done in double, since a
 * float would lose the small differences between large numbers. */
static void nnbox_scale(const double *scale, long count, double *v)
{
    for (long i = 0; i < count; i++)
        v[i] = (v[i] - scale[2 * i]) / scale[2 * i + 1];
}

static void nnbox_narrow(long count, const double *v, nnbox_real *x)
{
    for (long i = 0; i < count; i++)
        x[i] = (nnbox_real)v[i];
}
