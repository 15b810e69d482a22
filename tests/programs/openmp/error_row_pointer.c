// The table of rows is on the device, but the rows are not.
// devices: sim
// fails: the region follows 'rows[i]', which points to host memory
int main(void)
{
    int data[2][3], *rows[2] = {data[0], data[1]};
#pragma omp target enter data map(to : rows)
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 2; i++)
        rows[i][1] = i;
}
