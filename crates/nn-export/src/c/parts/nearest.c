/* Finds the NNBOX_RANKS nearest units, the nearest first and the lowest in a tie. Distances skip
 * missing cells. Returns 0 if the row has no others. */
static int nnbox_nearest(const nnbox_real *weights, const nnbox_real *x, long *units,
    double *distances)
{
    long present = 0;
    for (long i = 0; i < NNBOX_WIDTH; i++)
        present += !isnan(x[i]);
    for (long rank = 0; rank < NNBOX_RANKS; rank++) {
        units[rank] = rank;
        distances[rank] = HUGE_VAL;
    }
    for (long unit = 0; unit < NNBOX_UNITS; unit++, weights += NNBOX_WIDTH) {
        nnbox_real sum = 0;
        for (long i = 0; i < NNBOX_WIDTH; i++) {
            nnbox_real gap = x[i] - weights[i];
            if (!isnan(gap))
                sum += NNBOX_MANHATTAN ? (gap < 0 ? -gap : gap) : gap * gap;
        }
        long carried = unit;
        double distance = (double)sum;
        int placed = 0;
        for (long rank = 0; rank < NNBOX_RANKS; rank++) {
            if (placed || distance < distances[rank]) {
                long next = units[rank];
                double farther = distances[rank];
                units[rank] = carried;
                distances[rank] = distance;
                carried = next;
                distance = farther;
                placed = 1;
            }
        }
    }
    for (long rank = 0; rank < NNBOX_RANKS && !NNBOX_MANHATTAN; rank++)
        distances[rank] = sqrt(distances[rank]);
    return present > 0;
}
