/* The mean of the nearest units' answers, weighted by (1 - distance / reach)^2. For each output
 * and unit, `answers` holds a slope along each direction and then a constant. */
static void nnbox_blend(const double *answers, const long *units, const double *distances,
    const nnbox_real *place, double *out)
{
    double reach = distances[NNBOX_RANKS - 1] * (NNBOX_RANKS > NNBOX_NEIGHBOURS ? 1.0 : 2.0);
    double shares[NNBOX_NEIGHBOURS], total = 0.0;
    long answering = NNBOX_NEIGHBOURS;
    for (long rank = 0; rank < answering; rank++) {
        double closeness = reach > 0.0 ? 1.0 - distances[rank] / reach : 0.0;
        shares[rank] = closeness * closeness;
        total += shares[rank];
    }
    if (!(total > 0.0)) {
        answering = 1;
        shares[0] = total = 1.0;
    }
    for (long i = 0; i < NNBOX_OUTPUTS; i++, answers += NNBOX_UNITS * (NNBOX_DIRECTIONS + 1)) {
        out[i] = 0.0;
        for (long rank = 0; rank < answering; rank++) {
            const double *slopes = answers + units[rank] * (NNBOX_DIRECTIONS + 1);
            double answer = slopes[NNBOX_DIRECTIONS];
            for (long k = 0; k < NNBOX_DIRECTIONS; k++)
                answer += slopes[k] * (double)place[k];
            out[i] += shares[rank] / total * answer;
        }
    }
}
