int main(void)
{
    int faults = 0;
    for (int row = 0; row < NNBOX_TEST_ROWS; row++) {
        double out[NNBOX_OUTPUTS];
        nnbox_predict(&nnbox_test_inputs[row * NNBOX_INPUTS], out);
        for (long i = 0; i < NNBOX_OUTPUTS; i++) {
            double wanted = nnbox_test_outputs[row * NNBOX_OUTPUTS + i];
            if (isnan(wanted) ? isnan(out[i]) : fabs(out[i] - wanted) <= nnbox_test_tolerances[i])
                continue;
            printf("row %d, output %ld: %.17g should be %.17g\n", row, i, out[i], wanted);
            faults++;
        }
    }
    puts(faults ? "self-test failed" : "self-test passed");
    return faults != 0;
}
